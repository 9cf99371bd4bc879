#pragma once

#include <cstdint>

namespace hashweave {

/// The instruction set of any processor (see limbs.hpp). 60-bit limbs leave room in a 128-bit sum for 256 products, so
/// no inner loop handles a carry.
struct Portable {
  using Limb = std::uint64_t;
  using Sum = __uint128_t;
  static constexpr unsigned kLanes = 1;
  static constexpr unsigned kBits = 60;
  static constexpr bool kSplit = false;

  static Sum add_low(Sum sum, Limb a, Limb b) { return sum + Sum{a} * b; }
  static Sum add_high(Sum sum, Limb /*a*/, Limb /*b*/) { return sum; }
  static Limb broadcast(std::uint64_t value) { return value; }
  static Limb broadcast_multiplier(const std::uint64_t* value) { return *value; }
  static auto in_register(auto value) { return value; }
};

}  // namespace hashweave
