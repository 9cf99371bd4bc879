#include "base/locks.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hashweave/error.hpp"

namespace hashweave {

// One word both is the lock and names its holder's process, so a fork can never find it held by nobody known.
bool InterruptibleMutex::lock_or_take_over() {
  constexpr timespec kBetweenInterrupts{0, 50'000'000};
  const std::uint32_t own = process_number();
  while (true) {
    if (const std::uint32_t before = holding_process_.exchange(own); before != own) {
      holding_thread_ = std::this_thread::get_id();
      return before == 0;
    }
    if (holding_thread_ == std::this_thread::get_id())
      throw InputError("a signal handler cannot use what the interrupted call is using");
    ++waiters_;
    syscall(SYS_futex, &holding_process_, FUTEX_WAIT_PRIVATE, own, &kBetweenInterrupts);
    --waiters_;
    check_interrupt();
  }
}

void InterruptibleMutex::lock() {
  if (!lock_or_take_over()) abandoned_ = true;
  if (!abandoned_) return;
  unlock();
  throw InputError("this object was in use when the process forked, so the child cannot use it: make a new one");
}

void InterruptibleMutex::unlock() {
  holding_thread_ = std::thread::id();
  holding_process_ = 0;
  if (waiters_ > 0) syscall(SYS_futex, &holding_process_, FUTEX_WAKE_PRIVATE, 1);
}

}  // namespace hashweave
