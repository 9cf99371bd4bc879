#include "gil.hpp"

#include <cxxabi.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "hashweave/device.hpp"

namespace hashweave::python {
namespace {

namespace py = pybind11;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kSignalInterval{50};
constexpr std::chrono::seconds kExitPatience{2};

std::atomic<unsigned long> main_thread = 0;
std::atomic<bool> interpreter_gone = false;
std::atomic<int> threads_inside = 0;
thread_local Clock::time_point last_check;
thread_local std::shared_ptr<const StopFlag> own_stop_flag;

struct Exiting : std::exception {};

void check_signals() {
  if (interpreter_gone) throw Exiting();
  if (own_stop_flag && own_stop_flag->is_set()) {
    const py::gil_scoped_acquire locked;
    py::set_error(PyExc_InterruptedError, "the work was stopped");
    throw py::error_already_set();
  }
  if (PyThread_get_thread_ident() != main_thread || Clock::now() - last_check < kSignalInterval) return;
  last_check = Clock::now();
  const py::gil_scoped_acquire locked;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

// Daemon threads must leave the library before the process destroys what they are using.
void stop_other_threads() {
  interpreter_gone = true;
  const auto deadline = Clock::now() + kExitPatience;
  while (threads_inside > 0 && Clock::now() < deadline) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

[[noreturn]] void sleep_for_ever() {
  while (true) pause();
}

// Python ends a daemon thread that asks for the GIL during exit by unwinding its stack, which would abort the process
// inside a destructor.
template <class Take>
auto take_gil(const Take& take) {
  try {
    return take();
  } catch (const abi::__forced_unwind&) {
    sleep_for_ever();
  }
}

}  // namespace

Unlocked::Unlocked() {
  ++threads_inside;
  last_check = Clock::now();
  state_ = PyEval_SaveThread();
}

Unlocked::~Unlocked() {
  --threads_inside;
  if (interpreter_gone) sleep_for_ever();
  take_gil([this] { PyEval_RestoreThread(state_); });
}

void with_gil(void (*work)(void*), void* argument) noexcept {
  if (Py_IsInitialized() == 0) return;
  const PyGILState_STATE state = take_gil(PyGILState_Ensure);
  work(argument);
  PyGILState_Release(state);
}

void StopFlag::obey() { own_stop_flag = shared_from_this(); }

void watch_interpreter() {
  main_thread = py::module_::import("threading").attr("main_thread")().attr("ident").cast<unsigned long>();
  Py_AtExit(stop_other_threads);
  const py::cpp_function after_fork([] {
    main_thread = PyThread_get_thread_ident();
    threads_inside = 0;
  });
  py::module_::import("os").attr("register_at_fork")(py::arg("after_in_child") = after_fork);
  set_interrupt_check(check_signals);
}

}  // namespace hashweave::python
