#include "base/threads.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <utility>
#include <vector>

#include "base/fork.hpp"
#include "base/processors.hpp"
#include "base/thread_pool.hpp"
#include "hashweave/device.hpp"
#include "hashweave/error.hpp"

namespace hashweave {
namespace {

constexpr int kMaxThreads = 4096;
constexpr std::size_t kNanosecondsWorthAThread = 50'000;
constexpr std::size_t kNanosecondsInARun = 20'000;
constexpr std::chrono::milliseconds kInterruptInterval{50};

std::atomic<int> process_threads = 0;  // zero until it is set or first needed
thread_local std::optional<int> own_threads;

std::atomic<void (*)()> interrupt_check = nullptr;

/// The threads of one parallel_for().
struct Crew {
  const Crew* parent;        // whose task made the call, and whose failure cancels it
  std::thread::id listener;  // the one thread that checks for interrupts
  std::size_t threads_each;  // that a task may use
  std::atomic<std::size_t> next = 0;
  std::atomic_flag failed{};
  std::exception_ptr failure{};

  void attempt(const auto& work) {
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
  for (const Crew* crew = own_crew; crew != nullptr; crew = crew->parent) {
    if (crew->failed.test()) throw Cancelled();
  }
  if (own_crew != nullptr && own_crew->listener != std::this_thread::get_id()) return;
  // The check may wait for a thread that is about to fork, and so for the fence.
  if (void (*const check)() = interrupt_check; check != nullptr && !ForkFence::is_up()) check();
}

std::size_t available_threads() { return own_crew != nullptr ? own_crew->threads_each : num_threads(); }

namespace {

void run_tasks(std::size_t count, std::size_t nanoseconds, std::size_t threads, std::size_t threads_each,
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
  Crew crew{own_crew, own_crew != nullptr ? own_crew->listener : std::this_thread::get_id(), threads_each};
  const auto work_from = [&](std::size_t first) {
    const Crew* const outer = std::exchange(own_crew, &crew);
    crew.attempt([&] {
      for (; first < count; first = crew.next.fetch_add(run)) do_run(first);
    });
    own_crew = outer;
  };
  crew.next = run;
  const auto help = [&] { work_from(crew.next.fetch_add(run)); };
  const std::function<void()> shared_help = std::cref(help);  // which cannot fail to allocate
  Helpers helpers(threads - 1, shared_help);
  work_from(0);
  while (!helpers.finish_within(kInterruptInterval)) crew.attempt(check_interrupt);
  if (crew.failure) std::rethrow_exception(crew.failure);
}

}  // namespace

void parallel_for(std::size_t count, std::size_t nanoseconds, const std::function<void(std::size_t)>& task) {
  const std::size_t available = available_threads();
  const std::size_t threads = std::min({available, count, count * nanoseconds / kNanosecondsWorthAThread});
  run_tasks(count, nanoseconds, threads, available / std::max<std::size_t>(threads, 1), task);
}

void side_by_side(std::size_t count, const std::function<void(std::size_t)>& task) {
  run_tasks(count, kNanosecondsWorthAThread, count, available_threads(), task);
}

void without_interruption(const std::function<void()>& work) noexcept {
  const Crew deaf{nullptr, {}, available_threads()};
  const Crew* const outer = std::exchange(own_crew, &deaf);
  work();
  own_crew = outer;
}

}  // namespace hashweave
