#include "system/threads.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "hashweave/device.hpp"
#include "hashweave/error.hpp"

namespace hashweave {
namespace {

constexpr int kMaxThreads = 4096;
constexpr std::size_t kNanosecondsWorthAThread = 150'000;

std::atomic<int>& thread_setting() {
  static std::atomic<int> setting = [] {
    cpu_set_t usable;
    return sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : 1;
  }();
  return setting;
}

thread_local bool inside_task = false;

}  // namespace

void set_num_threads(int count) {
  if (count < 1 || count > kMaxThreads) {
    throw InputError("the thread count must be from 1 to " + std::to_string(kMaxThreads) + ", not " +
                     std::to_string(count));
  }
  thread_setting() = count;
}

int num_threads() { return thread_setting(); }

std::size_t available_threads() { return inside_task ? 1 : num_threads(); }

void parallel_for(std::size_t count, std::size_t nanoseconds, const std::function<void(std::size_t)>& task) {
  const std::size_t threads = std::min({available_threads(), count, count * nanoseconds / kNanosecondsWorthAThread});
  if (threads <= 1) {
    for (std::size_t i = 0; i < count; ++i) task(i);
    return;
  }
  std::atomic<std::size_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  const auto work = [&] {
    inside_task = true;
    try {
      for (std::size_t i = next++; i < count && !failed.test(); i = next++) task(i);
    } catch (...) {
      if (!failed.test_and_set()) failure = std::current_exception();
    }
    inside_task = false;
  };
  {
    std::vector<std::jthread> helpers;
    try {
      while (helpers.size() + 1 < threads) helpers.emplace_back(work);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the threads that did start share the work
    }
    work();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace hashweave
