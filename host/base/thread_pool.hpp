// The process's one pool of threads. It grows on demand, so no caller ever waits for another's threads.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <vector>

namespace hashweave {

/// Threads borrowed from the pool, each of which calls `work` at most once. `work` must not throw.
class Helpers {
 public:
  /// There may be fewer than `count` if the system refuses to start more.
  Helpers(std::size_t count, const std::function<void()>& work);
  Helpers(const Helpers&) = delete;
  Helpers& operator=(const Helpers&) = delete;
  /// Requires that finish_within() has returned true.
  ~Helpers();

  /// Calls off the threads that have not begun, and returns whether the others end in that time.
  bool finish_within(std::chrono::milliseconds time);

  class Worker;

 private:
  const std::function<void()>& work_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::size_t unfinished_ = 0;
};

/// Ends the threads that have no work. fork() calls it, so a child never counts on a thread that it does not have.
void stop_idle_threads();

}  // namespace hashweave
