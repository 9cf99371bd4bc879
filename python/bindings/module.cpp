#include "bench/benchmark.hpp"
#include "bindings.hpp"
#include "cuda/tuning.hpp"

namespace hashweave::python {
namespace {

// Messages may hold file names, which need not be UTF-8.
py::object text_of(const char* bytes) { return py::reinterpret_steal<py::object>(PyUnicode_DecodeFSDefault(bytes)); }

void raise(const char* name, const std::exception& error) {
  py::set_error(py::module_::import("hashweave._errors").attr(name), text_of(error.what()));
}

void translate(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const ManifestError& error) {
    raise("ManifestError", error);
  } catch (const WeakGroupError& error) {
    raise("WeakGroupError", error);
  } catch (const SingularMatrixError& error) {
    raise("SingularMatrixError", error);
  } catch (const NotInvertibleError& error) {
    raise("NotInvertibleError", error);
  } catch (const DeviceUnavailableError& error) {
    raise("DeviceUnavailableError", error);
  } catch (const InputError& error) {
    raise("InputError", error);
  } catch (const DeviceError& error) {
    raise("DeviceError", error);
  } catch (const std::filesystem::filesystem_error& error) {
    py::set_error(PyExc_OSError,
                  py::make_tuple(error.code().value(), error.code().message(), text_of(error.path1().c_str())));
  }
}

void bind_benchmark(py::module_& module) {
  py::class_<bench::Options>(module, "BenchOptions")
      .def(py::init())
      .def_readwrite("devices", &bench::Options::devices)
      .def_readwrite("operations", &bench::Options::operations)
      .def_readwrite("group", &bench::Options::group)
      .def_readwrite("blocks", &bench::Options::blocks)
      .def_readwrite("symbols", &bench::Options::symbols)
      .def_readwrite("bits", &bench::Options::bits)
      .def_readwrite("count", &bench::Options::count)
      .def_readwrite("table_blocks", &bench::Options::table_blocks)
      .def_readwrite("seconds", &bench::Options::seconds)
      .def_readwrite("reference", &bench::Options::reference)
      .def_readwrite("tuning", &bench::Options::tuning)
      .def_readwrite("progress", &bench::Options::progress);
  module.def("run_benchmark", &bench::run, WithoutGil());
  module.def("tuning_choices", [] {
    py::list choices;
    for (const auto& [name, value, operation, candidates] : cuda::tuning_choices())
      choices.append(py::make_tuple(name, operation, cuda::Tuning().*value, candidates));
    return choices;
  });
}

}  // namespace

PYBIND11_MODULE(_native, module) {
  py::register_local_exception_translator(translate);
  watch_interpreter();
  module.attr("VERSION") = HASHWEAVE_VERSION;
  py::class_<StopFlag, std::shared_ptr<StopFlag>>(module, "StopFlag")
      .def(py::init())
      .def("obey", &StopFlag::obey)
      .def("set", &StopFlag::set);
  bind_algebra(module);
  bind_dlpack(module);
  bind_schemes(module);
  bind_files(module);
  bind_coding(module);
  bind_benchmark(module);
}

}  // namespace hashweave::python
