#include "bindings.hpp"

namespace hashweave::python {
namespace {

// Makes work(self, numbers, shape) take a flat list of ints.
template <class Self>
auto on_numbers(const char* what, Array (*work)(const Self&, std::span<const Natural>, const Shape&)) {
  return [=](const Self& self, const py::list& list, const Shape& shape) {
    const std::vector<Natural> numbers = to_naturals(list, what);
    return without_gil([&] { return work(self, numbers, shape); });
  };
}

void bind_rings(py::module_& module) {
  py::class_<Zmod>(module, "Zmod")
      .def(py::init<Natural, Device>())
      .def_static(
          "field", [](const Natural& order, Device device) -> Zmod { return GF(order, device); }, WithoutGil())
      .def_property_readonly("modulus", &Zmod::modulus)
      .def_property_readonly("device", &Zmod::device)
      .def_property_readonly("element_bytes", &Zmod::element_bytes)
      .def("on", &Zmod::on)
      .def("from_ints", on_numbers<Zmod>("value", [](const Zmod& ring, auto values,
                                                     const Shape& shape) { return ring(values, shape); }))
      .def("from_bytes",
           [](const Zmod& ring, py::handle bytes, const Shape& shape) {
             const Buffer buffer(bytes);
             return without_gil([&] { return ring.from_bytes(buffer.bytes(), shape); });
           })
      .def("identity", &Zmod::identity, WithoutGil())
      .def("random", &Zmod::random, WithoutGil());
}

py::bytes packed_bytes(const Array& array) {
  const std::size_t size = array.size() * array.ring().element_bytes();
  const auto bytes =
      py::reinterpret_steal<py::bytes>(PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(size)));
  if (!bytes) throw py::error_already_set();
  const std::span target(reinterpret_cast<std::uint8_t*>(PyBytes_AS_STRING(bytes.ptr())), size);
  without_gil([&] { array.to_bytes(target); });
  return bytes;
}

void bind_array(py::module_& module) {
  py::class_<Array>(module, "Array")
      .def_property_readonly("ring", &Array::ring, py::return_value_policy::copy)
      .def_property_readonly("shape", &Array::shape)
      .def("slice", [](const Array& array, std::size_t axis, std::size_t start, std::size_t count,
                       std::ptrdiff_t step) { return array.slice(axis, {start, count, step}); })
      .def_property_readonly("contiguous", &Array::contiguous)
      .def("select", &Array::select)
      .def("transpose", [](const Array& array, const Shape& axes) { return array.transpose(axes); })
      .def("broadcast_to", &Array::broadcast_to)
      .def("reshape", &Array::reshape, WithoutGil())
      .def("copy", &Array::copy, WithoutGil())
      .def("to", &Array::to, WithoutGil())
      .def("assign", &Array::assign, WithoutGil())
      .def("take",
           [](const Array& array, py::handle positions, const Shape& shape) {
             const Buffer buffer(positions);
             return without_gil([&] { return array.take(buffer.bytes<std::uint64_t>(), shape); });
           })
      .def("put",
           [](const Array& array, py::handle positions, const Array& values) {
             const Buffer buffer(positions);
             without_gil([&] { array.put(buffer.bytes<std::uint64_t>(), values); });
           })
      .def("to_ints", [](const Array& array) { return to_ints(without_gil([&] { return array.values(); })); })
      .def("to_bytes", &packed_bytes);
  module.def(
      "concatenate", [](const std::vector<Array>& arrays, std::size_t axis) { return concatenate(arrays, axis); },
      WithoutGil());
}

void bind_arithmetic(py::module_& module) {
  module.def("add", [](const Array& a, const Array& b) { return a + b; }, WithoutGil());
  module.def("subtract", [](const Array& a, const Array& b) { return a - b; }, WithoutGil());
  module.def("multiply", [](const Array& a, const Array& b) { return a * b; }, WithoutGil());
  module.def("negate", [](const Array& a) { return -a; }, WithoutGil());
  module.def("inverse", &inverse, WithoutGil());
  module.def("power", py::overload_cast<const Array&, const Array&>(&hashweave::pow), WithoutGil());
  module.def("power_of_ints", on_numbers<Array>("exponent", &hashweave::pow));

  module.def("matmul", py::overload_cast<const Array&, const Array&>(&linalg::matmul), WithoutGil());
  module.def("matmul_on", py::overload_cast<const Array&, const Array&, Device>(&linalg::matmul), WithoutGil());
  module.def("inv", &linalg::inv, WithoutGil());
  module.def("solve", &linalg::solve, WithoutGil());
  module.def("rref", &linalg::rref, WithoutGil());
  module.def("det", &linalg::det, WithoutGil());
  module.def("independent_rows", &linalg::independent_rows, WithoutGil());

  module.def("mul", [](const py::list& x_list, const py::list& y_list, Device device) {
    const std::vector<Natural> xs = to_naturals(x_list, "first factor");
    const std::vector<Natural> ys = to_naturals(y_list, "second factor");
    return to_ints(without_gil([&] { return mp::mul(xs, ys, device); }));
  });
  module.def("divmod", [](const py::list& x_list, const py::list& y_list, Device device) {
    const std::vector<Natural> xs = to_naturals(x_list, "dividend");
    const std::vector<Natural> ys = to_naturals(y_list, "divisor");
    const mp::Division result = without_gil([&] { return mp::divmod(xs, ys, device); });
    return py::make_tuple(to_ints(result.quotients), to_ints(result.remainders));
  });
}

void bind_fixed_base(py::module_& module) {
  py::class_<FixedBase>(module, "FixedBase")
      .def(py::init([](const Array& bases, std::size_t expected, std::optional<std::size_t> table_bytes) {
        return without_gil([&] { return FixedBase(bases, {expected, table_bytes}); });
      }))
      .def("bases", &FixedBase::bases, WithoutGil())
      .def("powers", py::overload_cast<const Array&>(&FixedBase::powers, py::const_), WithoutGil())
      .def("product", py::overload_cast<const Array&>(&FixedBase::product, py::const_), WithoutGil())
      .def("powers_of_ints",
           on_numbers<FixedBase>("exponent", [](const FixedBase& table, auto exponents,
                                                const Shape& shape) { return table.powers(exponents, shape); }))
      .def("product_of_ints",
           on_numbers<FixedBase>("exponent", [](const FixedBase& table, auto exponents, const Shape& shape) {
             return table.product(exponents, shape);
           }));
}

}  // namespace

void bind_arrays(py::module_& module) {
  bind_rings(module);
  bind_array(module);
  bind_arithmetic(module);
  bind_fixed_base(module);
}

}  // namespace hashweave::python
