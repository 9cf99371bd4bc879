// The library's locks. None of them can leave a forked child waiting for a thread that it does not have.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <thread>

#include "base/fork.hpp"
#include "base/threads.hpp"

namespace hashweave {

/// For brief work that waits for no other thread. It is never held across a fork.
class BriefMutex {
 public:
  void lock() {
    ForkFence::enter();
    mutex_.lock();
  }
  void unlock() {
    mutex_.unlock();
    ForkFence::leave();
  }

 private:
  std::mutex mutex_;
};

/// For long work. Waiting for it can be interrupted, and an interrupt handler that comes back into the library gets an
/// error rather than waiting for itself.
class InterruptibleMutex {
 public:
  /// Throws InputError if a thread of the parent held it at the fork, since what it guards may be half changed.
  void lock();
  /// Locks it in that case too, and then returns false.
  [[nodiscard]] bool lock_or_take_over();
  void unlock();

 private:
  std::atomic<std::uint32_t> holding_process_ = 0;  // zero if it is free
  std::atomic<std::thread::id> holding_thread_;
  std::atomic<int> waiters_ = 0;
  bool abandoned_ = false;
};

/// Guards a value that takes long to fill but can be filled again. A child that finds it half changed starts afresh.
template <class Value>
class Cache {
 public:
  /// Returns use(value), called under the lock.
  template <class Use>
  auto with(const Use& use) {
    const bool is_whole = mutex_.lock_or_take_over();
    const std::scoped_lock lock(std::adopt_lock, mutex_);
    if (!is_whole) std::construct_at(&value_);  // destroying the old one would not be safe
    return use(value_);
  }

 private:
  InterruptibleMutex mutex_;
  Value value_{};
};

}  // namespace hashweave
