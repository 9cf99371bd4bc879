// What lets a forked child use the library. A child has only the thread that forked, and shares its parent's files.
#pragma once

#include <cstdint>
#include <string>

namespace hashweave {

/// Never zero, and different in a child from what it is in all its ancestors.
std::uint32_t process_number();

/// Remembers which process made an object.
class Origin {
 public:
  [[nodiscard]] bool is_this_process() const { return process_ == process_number(); }
  /// Throws InputError in a child, naming what it has inherited.
  void require_this_process(const std::string& name) const;

 private:
  std::uint32_t process_ = process_number();
};

/// While one lives, fork() waits. It covers brief work under a lock that a child could not take over: one of OpenSSL's,
/// the guard of a static variable, or a BriefMutex. Fences may nest, but the work must not wait for another thread.
class ForkFence {
 public:
  ForkFence() { enter(); }
  ForkFence(const ForkFence&) = delete;
  ForkFence& operator=(const ForkFence&) = delete;
  ~ForkFence() { leave(); }

  static void enter();
  static void leave();
  /// Whether the calling thread is inside one.
  static bool is_up();
};

}  // namespace hashweave
