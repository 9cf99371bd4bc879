#pragma once

#include <atomic>
#include <set>

#include "base/locks.hpp"
#include "compute/backend.hpp"
#include "hashweave/error.hpp"

namespace hashweave {

/// The memory behind an array and its views.
class Array::Storage {
 public:
  Storage(Backend& backend, std::shared_ptr<const void> memory) : backend_(backend), memory_(std::move(memory)) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  // The caller's kernels may still be using memory that is about to go back to a pool.
  ~Storage() {
    try {
      if (memory_) await_caller();
    } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): a failed device fails its next operation too
    }
  }

  void share(std::optional<Stream> stream) {
    const std::scoped_lock lock(mutex_);
    streams_.insert(stream);
    shared_ = true;
  }

  /// Whether code outside the library can reach the memory.
  [[nodiscard]] bool shared() const { return shared_; }

  void await_caller() {
    if (!shared_) return;
    std::unique_lock lock(mutex_);
    const std::set streams = streams_;
    lock.unlock();
    for (const std::optional<Stream>& stream : streams) backend_.wait_for(stream);
  }

 private:
  Backend& backend_;
  std::shared_ptr<const void> memory_;
  std::atomic<bool> shared_ = false;
  BriefMutex mutex_;
  std::set<std::optional<Stream>> streams_;
};

}  // namespace hashweave
