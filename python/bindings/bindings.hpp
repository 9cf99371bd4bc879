// The extension module is a plain mirror of the C++ API; the package gives it Python's habits.
#pragma once

#include <pybind11/functional.h>
#include <pybind11/stl.h>

#include "gil.hpp"
#include "hashweave/hashweave.hpp"

namespace hashweave::python {

namespace py = pybind11;

/// Holds an object's contiguous bytes in place. It may be destroyed on any thread.
class Buffer {
 public:
  explicit Buffer(py::handle object, int flags = PyBUF_SIMPLE) {
    if (PyObject_GetBuffer(object.ptr(), &view_, flags) != 0) throw py::error_already_set();
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() {
    with_gil([](void* view) { PyBuffer_Release(static_cast<Py_buffer*>(view)); }, &view_);
  }

  template <class Value = std::uint8_t>
  [[nodiscard]] std::span<const Value> bytes() const {
    return {static_cast<const Value*>(view_.buf), view_.len / sizeof(Value)};
  }
  /// Requires PyBUF_WRITABLE.
  [[nodiscard]] std::span<std::uint8_t> writable() const {
    return {static_cast<std::uint8_t*>(view_.buf), bytes().size()};
  }

 private:
  Py_buffer view_{};
};

/// It may be copied and destroyed without the GIL.
using Object = std::shared_ptr<py::handle>;

inline Object hold(py::object object) {
  return {new py::handle(object.release()), [](py::handle* held) {
            with_gil([](void* pointer) { Py_DECREF(static_cast<PyObject*>(pointer)); }, held->ptr());
            delete held;
          }};
}

inline py::bytes to_python(ByteView bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

/// From anything with __index__. Throws InputError for anything else, and for a negative number.
Natural to_natural(py::handle number);
py::object to_int(ByteView little_endian);

/// The same for each item. `what` names one, for messages.
std::vector<Natural> to_naturals(const py::list& numbers, const char* what);
py::list to_ints(std::span<const Natural> numbers);

void bind_algebra(py::module_& module);
void bind_arrays(py::module_& module);
void bind_dlpack(py::module_& module);
void bind_schemes(py::module_& module);
void bind_files(py::module_& module);
void bind_coding(py::module_& module);

}  // namespace hashweave::python

template <>
struct pybind11::detail::type_caster<hashweave::Natural> {
  PYBIND11_TYPE_CASTER(hashweave::Natural, const_name("int"));

  bool load(handle source, bool /*convert*/) {
    value = hashweave::python::to_natural(source);
    return true;
  }

  static handle cast(const hashweave::Natural& number, return_value_policy /*policy*/, handle /*parent*/) {
    return hashweave::python::to_int(number.bytes()).release();
  }
};
