// The extension module is a plain mirror of the C++ API; the package gives it Python's habits.
#pragma once

#include <pybind11/functional.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "hashweave/hashweave.hpp"

namespace hashweave::python {

namespace py = pybind11;

using WithoutGil = py::call_guard<py::gil_scoped_release>;

/// Holds an object's contiguous bytes in place. It may be destroyed on any thread.
class Buffer {
 public:
  explicit Buffer(py::handle object) {
    if (PyObject_GetBuffer(object.ptr(), &view_, PyBUF_SIMPLE) != 0) throw py::error_already_set();
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() {
    const PyGILState_STATE state = PyGILState_Ensure();
    PyBuffer_Release(&view_);
    PyGILState_Release(state);
  }

  [[nodiscard]] ByteView bytes() const {
    return {static_cast<const std::uint8_t*>(view_.buf), static_cast<std::size_t>(view_.len)};
  }

 private:
  Py_buffer view_{};
};

inline py::bytes to_python(ByteView bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

template <class Work>
auto without_gil(const Work& work) {
  const py::gil_scoped_release released;
  return work();
}

void bind_algebra(py::module_& module);
void bind_coding(py::module_& module);

}  // namespace hashweave::python

template <>
struct pybind11::detail::type_caster<hashweave::Natural> {
  PYBIND11_TYPE_CASTER(hashweave::Natural, const_name("int"));

  bool load(handle source, bool /*convert*/) {
    if (!isinstance<int_>(source) || source < int_(0)) return false;
    const auto size = (source.attr("bit_length")().cast<std::size_t>() + 7) / 8;
    value = hashweave::Natural::from_bytes(hashweave::python::Buffer(source.attr("to_bytes")(size, "little")).bytes());
    return true;
  }

  static handle cast(const hashweave::Natural& number, return_value_policy /*policy*/, handle /*parent*/) {
    return int_(0).attr("from_bytes")(hashweave::python::to_python(number.bytes()), "little").release();
  }
};
