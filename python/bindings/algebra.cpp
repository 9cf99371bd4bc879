#include "bindings.hpp"

namespace hashweave::python {
namespace {

void bind_devices(py::module_& module) {
  py::class_<Device>(module, "Device")
      .def(py::init([](const std::optional<std::string>& name) {
        return without_gil([&] { return name ? Device(*name) : Device(); });
      }))
      .def_property_readonly("name", &Device::name)
      .def_property_readonly("description", &Device::description);
  module.def("devices", &devices, WithoutGil());
  module.def("cuda_unavailable_reason", &cuda_unavailable_reason, WithoutGil());
  module.def("set_num_threads", &set_num_threads);
  module.def("num_threads", &num_threads);
}

void bind_arrays(py::module_& module) {
  py::class_<GF>(module, "GF")
      .def(py::init([](const Natural& order, Device device) { return without_gil([&] { return GF(order, device); }); }))
      .def_property_readonly("order", &GF::order)
      .def_property_readonly("device", &GF::device)
      .def_property_readonly("element_bytes", &GF::element_bytes)
      .def("on", &GF::on)
      .def("from_bytes",
           [](const GF& field, py::handle bytes, const Shape& shape) {
             const Buffer buffer(bytes);
             return without_gil([&] { return field.from_bytes(buffer.bytes(), shape); });
           })
      .def("random", &GF::random, WithoutGil());

  py::class_<Array>(module, "Array")
      .def_property_readonly("field", &Array::field, py::return_value_policy::copy)
      .def_property_readonly("shape", &Array::shape)
      .def("to", &Array::to, WithoutGil())
      .def("reshape", &Array::reshape)
      .def("take",
           [](const Array& array, py::handle positions, const Shape& shape) {
             const Buffer buffer(positions);
             const std::span list(reinterpret_cast<const std::uint64_t*>(buffer.bytes().data()),
                                  buffer.bytes().size() / sizeof(std::uint64_t));
             return without_gil([&] { return array.take(list, shape); });
           })
      .def("to_bytes", [](const Array& array) { return to_python(without_gil([&] { return array.to_bytes(); })); })
      .def("equals", &Array::operator==, WithoutGil());

  module.def("matmul", &linalg::matmul, WithoutGil());
  module.def("inv", &linalg::inv, WithoutGil());
  module.def("independent_rows", &linalg::independent_rows, WithoutGil());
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
      .def_property_readonly("modulus", &Group::modulus)
      .def_property_readonly("order", &Group::order)
      .def("field", &Group::field);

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
