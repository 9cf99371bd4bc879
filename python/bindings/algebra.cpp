#include "base/threads.hpp"
#include "bindings.hpp"

namespace hashweave::python {
namespace {

void bind_devices(py::module_& module) {
  py::class_<Device>(module, "Device")
      .def(py::init([](const std::optional<std::string>& name) {
        return without_gil([&] { return name ? Device(*name) : Device(); });
      }))
      .def_property_readonly("name", py::cpp_function(&Device::name, WithoutGil()))
      .def_property_readonly("description", &Device::description);
  module.def("devices", &devices, WithoutGil());
  module.def("cuda_unavailable_reason", &cuda_unavailable_reason, WithoutGil());
  module.def("set_num_threads", &set_num_threads);
  module.def("num_threads", &num_threads);
  module.def("set_threads_for_caller", &set_threads_for_caller);
}

void bind_hash(py::module_& module) {
  module.attr("DEFAULT_GROUP") = kDefaultGroup;
  py::class_<Group>(module, "Group")
      .def(py::init([](const std::string& name, bool allow_weak) { return Group(name, AllowWeak{allow_weak}); }))
      .def_static(
          "modp",
          [](const Natural& p, const Natural& q, bool allow_weak) { return Group::modp(p, q, AllowWeak{allow_weak}); },
          WithoutGil())
      .def_property_readonly("name", &Group::name)
      .def_property_readonly("is_curve", &Group::is_curve)
      .def_property_readonly("modulus", &Group::modulus)
      .def_property_readonly("order", &Group::order)
      .def("field", [](const Group& group, Device device) -> Zmod { return group.field(device); });

  module.def("prepare", prepare, WithoutGil());
  py::class_<HashOptions>(module, "HashOptions")
      .def(py::init<std::optional<Device>, std::size_t, std::optional<std::size_t>>());
  py::class_<HomomorphicHash>(module, "HomomorphicHash")
      .def_static(
          "seeded",
          [](const Group& group, std::size_t symbols, const HashOptions& options) {
            return HomomorphicHash(group, symbols, options);
          },
          WithoutGil())
      .def_static(
          "given",
          [](const Group& group, const std::vector<Natural>& generators, const HashOptions& options) {
            return HomomorphicHash(group, generators, options);
          },
          WithoutGil())
      .def_property_readonly("generators", &HomomorphicHash::generators)
      .def("__call__", &HomomorphicHash::operator(), WithoutGil());
}

}  // namespace

void bind_algebra(py::module_& module) {
  bind_devices(module);
  bind_arrays(module);
  bind_hash(module);
}

}  // namespace hashweave::python
