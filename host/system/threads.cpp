#include "system/threads.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <future>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "hashweave/device.hpp"
#include "hashweave/error.hpp"
#include "system/fork.hpp"
#include "system/processors.hpp"

namespace hashweave {
namespace {

constexpr int kMaxThreads = 4096;
constexpr std::size_t kNanosecondsWorthAThread = 150'000;
constexpr std::size_t kNanosecondsInARun = 20'000;
constexpr std::chrono::milliseconds kInterruptInterval{50};

std::atomic<int> process_threads = 0;  // zero until it is set or first needed
thread_local std::optional<int> own_threads;

std::atomic<void (*)()> interrupt_check = nullptr;

/// The threads of one parallel_for().
struct Crew {
  std::atomic<std::size_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;

  std::thread::id caller = std::this_thread::get_id();

  void attempt(const std::function<void()>& work) {
    try {
      work();
    } catch (...) {
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  }
};

thread_local const Crew* own_crew = nullptr;

// Ends a task after another has failed, so it is never the failure that is reported.
struct Cancelled : std::exception {};

int checked_threads(int count) {
  if (count >= 1 && count <= kMaxThreads) return count;
  throw InputError("the thread count must be from 1 to " + std::to_string(kMaxThreads) + ", not " +
                   std::to_string(count));
}

}  // namespace

void set_num_threads(int count) { process_threads = checked_threads(count); }

void set_threads_for_caller(std::optional<int> count) {
  own_threads = count ? std::optional(checked_threads(*count)) : std::nullopt;
}

int num_threads() {
  if (int unset = 0; process_threads == unset) process_threads.compare_exchange_strong(unset, usable_processors());
  return own_threads.value_or(process_threads);
}

void set_interrupt_check(void (*check)()) { interrupt_check = check; }

void check_interrupt() {
  if (own_crew != nullptr && own_crew->failed.test()) throw Cancelled();
  if (own_crew != nullptr && own_crew->caller != std::this_thread::get_id()) return;
  // The check may wait for a thread that is about to fork, and so for the fence.
  if (void (*const check)() = interrupt_check; check != nullptr && !ForkFence::is_up()) check();
}

std::size_t available_threads() { return own_crew != nullptr ? 1 : num_threads(); }

namespace {

void run_tasks(std::size_t count, std::size_t nanoseconds, std::size_t threads,
               const std::function<void(std::size_t)>& task) {
  // Short tasks go in runs, so that taking one and checking for interrupts cost nothing beside it.
  const std::size_t run = 1 + kNanosecondsInARun / (nanoseconds + 1);
  const auto do_run = [&](std::size_t first) {
    if (count > run || nanoseconds > kNanosecondsInARun) check_interrupt();
    for (std::size_t i = first; i < std::min(count, first + run); ++i) task(i);
  };

  if (threads <= 1) {
    for (std::size_t first = 0; first < count; first += run) do_run(first);
    return;
  }
  Crew crew;
  const auto work = [&] {
    own_crew = &crew;
    crew.attempt([&] {
      for (std::size_t first = 0; (first = crew.next.fetch_add(run)) < count;) do_run(first);
    });
    own_crew = nullptr;
  };
  {
    std::vector<std::future<void>> helpers;
    helpers.reserve(threads - 1);
    try {
      while (helpers.size() + 1 < threads) helpers.push_back(std::async(std::launch::async, work));
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the threads that did start share the work
    }
    work();
    for (const std::future<void>& helper : helpers) {
      while (helper.wait_for(kInterruptInterval) == std::future_status::timeout) crew.attempt(check_interrupt);
    }
  }
  if (crew.failure) std::rethrow_exception(crew.failure);
}

}  // namespace

void parallel_for(std::size_t count, std::size_t nanoseconds, const std::function<void(std::size_t)>& task) {
  run_tasks(count, nanoseconds, std::min({available_threads(), count, count * nanoseconds / kNanosecondsWorthAThread}),
            task);
}

void side_by_side(std::size_t count, const std::function<void(std::size_t)>& task) {
  run_tasks(count, kNanosecondsWorthAThread, own_crew != nullptr ? 1 : count, task);
}

}  // namespace hashweave
