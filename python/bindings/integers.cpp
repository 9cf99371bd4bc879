#include "bindings.hpp"

namespace hashweave::python {
namespace {

constexpr std::size_t kItemsBetweenSignals = 1 << 14;

py::object checked(PyObject* result) {
  if (result == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

void let_signals_through(std::size_t position) {
  if (position % kItemsBetweenSignals == 0 && PyErr_CheckSignals() != 0) throw py::error_already_set();
}

}  // namespace

Natural to_natural(py::handle number) {
  if (PyIndex_Check(number.ptr()) == 0)
    throw InputError(std::string("must be an integer, not ") + Py_TYPE(number.ptr())->tp_name);
  const py::object integer = checked(PyNumber_Index(number.ptr()));
  int overflow = 0;
  const long long small = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  if (overflow < 0 || (overflow == 0 && small < 0)) throw InputError("must not be negative");
  if (overflow == 0) return static_cast<std::uint64_t>(small);

  const std::size_t bits = _PyLong_NumBits(integer.ptr());
  if (bits > kMaxExponentBits) throw InputError("must have at most 2^30 bits");
  std::vector<Word> words(bits / kWordBits + 1);
  const std::size_t size = words.size() * sizeof(Word);
#if PY_VERSION_HEX >= 0x030D0000
  const auto status =
      PyLong_AsNativeBytes(integer.ptr(), words.data(), static_cast<Py_ssize_t>(size), Py_ASNATIVEBYTES_LITTLE_ENDIAN);
#else
  const int status = _PyLong_AsByteArray(reinterpret_cast<PyLongObject*>(integer.ptr()),
                                         reinterpret_cast<unsigned char*>(words.data()), size, 1, 0);
#endif
  if (status < 0) throw py::error_already_set();
  return Natural::from_words(words);
}

py::object to_int(ByteView little_endian) {
  return checked(_PyLong_FromByteArray(little_endian.data(), little_endian.size(), 1, 0));
}

std::vector<Natural> to_naturals(const py::list& numbers, const char* what) {
  std::vector<Natural> naturals;
  naturals.reserve(numbers.size());
  try {
    while (naturals.size() < numbers.size()) {
      let_signals_through(naturals.size());
      naturals.push_back(to_natural(py::object(numbers[naturals.size()])));
    }
  } catch (const InputError& error) {
    throw InputError(std::string(what) + " number " + std::to_string(naturals.size()) + " " + error.what());
  }
  return naturals;
}

py::list to_ints(std::span<const Natural> numbers) {
  py::list list;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    let_signals_through(i);
    list.append(to_int(numbers[i].bytes()));
  }
  return list;
}

}  // namespace hashweave::python
