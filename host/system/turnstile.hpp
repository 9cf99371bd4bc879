#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

#include "hashweave/error.hpp"
#include "system/threads.hpp"

namespace hashweave {

/// A mutex for long work. Waiting for it can be interrupted, and an interrupt handler that comes back into the
/// library gets an error rather than waiting for itself.
class Turnstile {
 public:
  void lock() {
    if (holder_ == std::this_thread::get_id())
      throw InputError("a signal handler cannot use what the interrupted call is using");
    while (!mutex_.try_lock_for(std::chrono::milliseconds(50))) check_interrupt();
    holder_ = std::this_thread::get_id();
  }

  void unlock() {
    holder_ = std::thread::id();
    mutex_.unlock();
  }

 private:
  std::timed_mutex mutex_;
  std::atomic<std::thread::id> holder_;
};

}  // namespace hashweave
