#include "base/thread_pool.hpp"

#include <algorithm>
#include <csignal>
#include <ranges>
#include <thread>
#include <utility>

#include "base/locks.hpp"

namespace hashweave {

class Helpers::Worker {
 public:
  Worker() = default;
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    signal([&] { stopping_ = true; });
    thread_.join();
  }

  void assign(Helpers& team) {
    signal([&] { team_ = &team; });
  }
  /// Returns whether the thread had yet to begin.
  bool call_off() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(team_, nullptr) != nullptr;
  }

 private:
  void signal(const auto& change) {
    std::unique_lock lock(mutex_);
    change();
    lock.unlock();
    changed_.notify_one();
  }

  Helpers* next_team() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return stopping_ || team_ != nullptr; });
    return std::exchange(team_, nullptr);
  }

  // A thread that outlives the call must not take the signals that the program means for its own threads. It inherits
  // the mask, so there is no moment at which it could.
  std::thread start() {
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    const auto restore = [](const sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); };
    const std::unique_ptr<sigset_t, decltype(restore)> restorer(&before);
    return std::thread(&Worker::serve, this);
  }

  void serve() {
    while (Helpers* const team = next_team()) {
      team->work_();
      const std::scoped_lock lock(team->mutex_);  // held while notifying, since the team may then be destroyed
      if (--team->unfinished_ == 0) team->ended_.notify_one();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  Helpers* team_ = nullptr;
  bool stopping_ = false;
  std::thread thread_ = start();
};

namespace {

using Workers = std::vector<std::unique_ptr<Helpers::Worker>>;

constinit BriefMutex idle_mutex;

// Requires the mutex. A thread that became idle just before a fork is not in the child, so its list is abandoned there.
// The list is never destroyed, since other threads may still use the library at exit.
Workers& idle_workers() {
  static constinit Workers* workers = nullptr;
  static constinit std::uint32_t process = 0;
  if (process != process_number()) workers = new Workers;
  process = process_number();
  return *workers;
}

std::unique_ptr<Helpers::Worker> take_worker() {
  std::unique_lock lock(idle_mutex);
  if (Workers& idle = idle_workers(); !idle.empty()) {
    std::unique_ptr<Helpers::Worker> worker = std::move(idle.back());
    idle.pop_back();
    return worker;
  }
  lock.unlock();
  return std::make_unique<Helpers::Worker>();
}

}  // namespace

Helpers::Helpers(std::size_t count, const std::function<void()>& work) : work_(work) {
  try {
    workers_.reserve(count);
    while (workers_.size() < count) workers_.push_back(take_worker());
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the threads that did start share the work
  }
  unfinished_ = workers_.size();
  for (const auto& worker : workers_) worker->assign(*this);
}

Helpers::~Helpers() {
  try {
    const std::scoped_lock lock(idle_mutex);
    idle_workers().append_range(workers_ | std::views::as_rvalue);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the threads end instead
  }
}

bool Helpers::finish_within(std::chrono::milliseconds time) {
  const auto called_off = std::ranges::count_if(workers_, &Worker::call_off);
  std::unique_lock lock(mutex_);
  unfinished_ -= called_off;
  return ended_.wait_for(lock, time, [&] { return unfinished_ == 0; });
}

void stop_idle_threads() {
  Workers stopped;  // joined after the lock is released
  const std::scoped_lock lock(idle_mutex);
  stopped.swap(idle_workers());
}

}  // namespace hashweave
