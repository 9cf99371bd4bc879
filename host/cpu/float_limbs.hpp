// Products of 52-bit limbs on fused multiply-adds in double precision, by the method of Emmart, Zheng and Weems.
#pragma once

#include <cstdint>

namespace hashweave::cpu {

/// An instruction set as in compute/limbs.hpp, for a processor that is set to round towards zero. `Instructions` has
/// the vector types Limb and Doubles, in_register(), and two operations that round once:
/// fused(a, b, c) = a b + c, and fused_difference(a, b, c) = c - a b.
///
/// Adding a product to a large power of two leaves its high half in the fraction's bits, and a second multiply-add
/// leaves the low half there. The numbers are added up as integers, with their signs and exponents. The factors are
/// scaled so that those of a low half and of a high half add up to 2^64, and so cancel.
template <class Instructions>
struct FloatLimbs : Instructions {
  using Limb = typename Instructions::Limb;
  using Sum = Limb;
  using Doubles = typename Instructions::Doubles;
  using Factor = Doubles;
  static constexpr unsigned kLanes = sizeof(Limb) / sizeof(std::uint64_t);
  static constexpr unsigned kBits = 52;
  static constexpr bool kSplit = true;
  /// What add_low() adds besides its half, and add_high() takes away.
  static constexpr std::uint64_t kLowExcess = std::uint64_t{2048 + 1023 - 25} << 52;

  [[gnu::always_inline]] static Limb broadcast(std::uint64_t value) { return Limb{} + value; }

  /// The limb times 2^-38.
  [[gnu::always_inline]] static Factor factor(Limb limb) { return Doubles(limb | Limb(0x1p14 - Doubles{})) - 0x1p14; }
  /// The form for the other side of a product, which is the limb times 2^-39.
  [[gnu::always_inline]] static Factor cofactor(Factor factor) { return factor * 0.5; }

  [[gnu::always_inline]] static Sum add_high(Sum sum, Factor a, Factor b) { return sum + Sum(high(a, b)); }
  [[gnu::always_inline]] static Sum add_low(Sum sum, Factor a, Factor b) {
    return sum + Sum(Instructions::fused_difference(a, b, high(a, b) - (kHighOne + kLowOne)));
  }

 private:
  static constexpr double kLowOne = 0x1p-25;
  static constexpr double kHighOne = 0x1p27;

  [[gnu::always_inline]] static Doubles high(Factor a, Factor b) {
    return Instructions::fused(a, b, kHighOne - Doubles{});
  }
};

}  // namespace hashweave::cpu
