#pragma once

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <filesystem>
#include <string>
#include <system_error>

#include "base/threads.hpp"

namespace hashweave {

/// Runs a system call until no signal interrupts it, and throws its error with the file's name.
template <class Call>
auto checked_call(const std::string& name, const Call& call) {
  while (true) {
    const auto result = call();
    if (result >= 0) return result;
    if (errno != EINTR) {
      throw std::filesystem::filesystem_error("cannot use the file", name, {errno, std::generic_category()});
    }
    check_interrupt();
  }
}

/// Owns an open file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(); }

  void reset(int number = -1) {
    if (is_open()) close(number_);
    number_ = number;
  }
  void duplicate(int number, const std::string& name) {
    reset(checked_call(name, [&] { return fcntl(number, F_DUPFD_CLOEXEC, 0); }));
  }
  /// Lets a pipe hold 1 MiB where that is allowed, so that both its ends sleep less often.
  void widen_pipe() const {
    constexpr int kBytes = 1 << 20;
    if (fcntl(number_, F_GETPIPE_SZ) < kBytes) fcntl(number_, F_SETPIPE_SZ, kBytes);
  }
  /// Whether it becomes ready for POLLIN or POLLOUT in that time.
  [[nodiscard]] bool ready_within(std::chrono::milliseconds time, short events, const std::string& name) const {
    pollfd wanted{number_, events, 0};
    return checked_call(name, [&] { return poll(&wanted, 1, std::max(static_cast<int>(time.count()), 0)); }) > 0;
  }
  /// Waits as long as it takes, but can be interrupted.
  void await(short events, const std::string& name) const {
    while (!ready_within(std::chrono::milliseconds(50), events, name)) check_interrupt();
  }
  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  [[nodiscard]] int number() const { return number_; }

 private:
  int number_ = -1;
};

}  // namespace hashweave
