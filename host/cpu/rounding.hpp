#pragma once

#include <cfenv>

namespace hashweave::cpu {

/// Sets how this thread rounds floating-point numbers, until the end of the scope.
class Rounding {
 public:
  explicit Rounding(int mode) {
    std::fegetenv(&before_);
    std::fesetround(mode);
  }
  Rounding(const Rounding&) = delete;
  Rounding& operator=(const Rounding&) = delete;
  ~Rounding() { std::fesetenv(&before_); }

 private:
  std::fenv_t before_{};
};

}  // namespace hashweave::cpu
