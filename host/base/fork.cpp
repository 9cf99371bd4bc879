#include "base/fork.hpp"

#include <pthread.h>

#include <atomic>
#include <thread>

#include "base/thread_pool.hpp"
#include "hashweave/error.hpp"

namespace hashweave {
namespace {

std::atomic<std::uint32_t> own_number = 1;
std::atomic<int> forks_waiting = 0;
std::atomic<int> threads_fenced = 0;
thread_local int fence_depth = 0;

void wait_while(const std::atomic<int>& count) {
  while (count > 0) std::this_thread::sleep_for(std::chrono::microseconds(50));
}

void before_fork() {
  if (fence_depth == 0) stop_idle_threads();
  ++forks_waiting;
  // A library that is called inside a fence may start a helper program, and must not wait for itself.
  if (fence_depth == 0) wait_while(threads_fenced);
}

void in_parent() { --forks_waiting; }

void in_child() {
  ++own_number;
  forks_waiting = 0;
  threads_fenced = fence_depth > 0 ? 1 : 0;
}

[[maybe_unused]] const int kHandlersInstalled = pthread_atfork(before_fork, in_parent, in_child);

}  // namespace

std::uint32_t process_number() { return own_number.load(std::memory_order_relaxed); }

void Origin::require_this_process(const std::string& name) const {
  if (!is_this_process()) throw InputError(name + " belongs to the parent process, so a forked child cannot use it");
}

// Each side announces itself before it looks for the other, so at least one of them sees the other and waits.
void ForkFence::enter() {
  if (fence_depth++ > 0) return;
  for (++threads_fenced; forks_waiting > 0; ++threads_fenced) {
    --threads_fenced;
    wait_while(forks_waiting);
  }
}

void ForkFence::leave() {
  if (--fence_depth == 0) --threads_fenced;
}

bool ForkFence::is_up() { return fence_depth > 0; }

}  // namespace hashweave
