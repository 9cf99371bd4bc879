#pragma once

#include <cfenv>

namespace hashweave::cpu {

/// Sets how this thread rounds floating-point numbers, until the end of the scope.
class Rounding {
 public:
  explicit Rounding(int mode) { std::fesetround(mode); }
  Rounding(const Rounding&) = delete;
  Rounding& operator=(const Rounding&) = delete;
  ~Rounding() { std::fesetround(before_); }

 private:
  int before_ = std::fegetround();
};

}  // namespace hashweave::cpu
