// Running without the GIL, in a way that lets Ctrl-C through and survives the interpreter's exit.
#pragma once

#include <pybind11/pybind11.h>

#include <atomic>

namespace hashweave::python {

class Unlocked {
 public:
  Unlocked();
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked();

 private:
  PyThreadState* state_;
};

using WithoutGil = pybind11::call_guard<Unlocked>;

template <class Work>
auto without_gil(const Work& work) {
  const Unlocked unlocked;
  return work();
}

/// For destructors, on any thread. Once the interpreter is exiting, the work is left undone.
void with_gil(void (*work)(void*), void* argument) noexcept;

/// Stops the long calls of threads that Ctrl-C does not reach.
class StopFlag : public std::enable_shared_from_this<StopFlag> {
 public:
  /// From now on, the calling thread's long calls raise InterruptedError once the flag is set.
  void obey();
  void set() { is_set_ = true; }
  [[nodiscard]] bool is_set() const { return is_set_; }

 private:
  std::atomic<bool> is_set_ = false;
};

/// Installs the interrupt check and the exit handler.
void watch_interpreter();

}  // namespace hashweave::python
