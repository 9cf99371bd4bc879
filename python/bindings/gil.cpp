// Python ends a daemon thread that asks for the GIL during exit by unwinding its stack, which aborts the process inside
// a destructor. So an exit handler first stops such threads' work, and they then sleep until the process is gone.
#include "gil.hpp"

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
std::atomic<bool> exiting = false;
std::atomic<int> threads_inside = 0;
thread_local Clock::time_point last_check;

struct Exiting : std::exception {};

bool on_main_thread() { return PyThread_get_thread_ident() == main_thread; }

void check_signals() {
  if (!on_main_thread()) {
    if (exiting) throw Exiting();
    return;
  }
  if (Clock::now() - last_check < kSignalInterval) return;
  last_check = Clock::now();
  const py::gil_scoped_acquire locked;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

void stop_other_threads() {
  exiting = true;
  const py::gil_scoped_release released;
  const auto deadline = Clock::now() + kExitPatience;
  while (threads_inside > 0 && Clock::now() < deadline) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void sleep_if_exiting() {
  if (!exiting || on_main_thread()) return;
  --threads_inside;
  while (true) pause();
}

}  // namespace

Unlocked::Unlocked() : state_(PyEval_SaveThread()) {
  ++threads_inside;
  sleep_if_exiting();
  last_check = Clock::now();
}

Unlocked::~Unlocked() {
  sleep_if_exiting();
  PyEval_RestoreThread(state_);
  --threads_inside;
}

void with_gil(void (*work)(void*), void* argument) noexcept {
  if (exiting) return;
  const PyGILState_STATE state = PyGILState_Ensure();
  work(argument);
  PyGILState_Release(state);
}

void watch_interpreter() {
  main_thread = py::module_::import("threading").attr("main_thread")().attr("ident").cast<unsigned long>();
  py::module_::import("atexit").attr("register")(py::cpp_function(stop_other_threads));
  const py::cpp_function after_fork([] {
    main_thread = PyThread_get_thread_ident();
    threads_inside = 0;
  });
  py::module_::import("os").attr("register_at_fork")(py::arg("after_in_child") = after_fork);
  set_interrupt_check(check_signals);
}

}  // namespace hashweave::python
