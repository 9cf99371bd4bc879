// Residues modulo 2^255 - 19, one a lane, as compute/edwards.hpp takes them, in six limbs of double precision.
//
// Limb i is a multiple of 2^offset(i), of either sign. Every step is exact, or rounds on purpose and has its error
// recovered, so the results are right in any rounding mode.
#pragma once

#include "compute/curve_field.hpp"

namespace hashweave::cpu {

/// The sum or difference of two FloatResidues.
template <class Isa>
struct LooseFloats {
  static constexpr unsigned kLimbs = 6;
  typename Isa::Doubles limb[kLimbs];
};

/// Limb i is barely over 2^offset(i + 1) at most. `Isa` is as in float_limbs.hpp.
template <class Isa>
struct FloatResidue : LooseFloats<Isa> {
  using Loose = LooseFloats<Isa>;
  static constexpr unsigned kLimbs = Loose::kLimbs;
  using Loose::limb;
  using Doubles = typename Isa::Doubles;
  using Limb = typename Isa::Limb;
  using Integers = Residue<Isa, kLimbs>;

  [[gnu::always_inline]] static FloatResidue constant(std::uint64_t a, std::uint64_t b, std::uint64_t c,
                                                      std::uint64_t d) {
    return from_integers(Integers::constant(a, b, c, d));
  }
  [[gnu::always_inline]] static FloatResidue load(const Word* const* numbers, unsigned skip) {
    return from_integers(Integers::load(numbers, skip));
  }
  void store(Word* const* numbers, unsigned skip) const { integers().store(numbers, skip); }
  [[nodiscard]] Integers canonical() const { return integers().canonical(); }

  /// Four times the modulus is added, so that no limb is negative.
  [[nodiscard, gnu::noinline]] Integers integers() const {
    Limb limbs[kLimbs];
    for_each_limb([&]<unsigned I>(Fixed<I>) {
      constexpr double kRounder = rounder(Integers::offset(I));
      limbs[I] = Limb(limb[I] + kRounder) - Limb(splat(kRounder)) + 4 * (Integers::mask(I) - (I == 0 ? 18 : 0));
    });
    return Integers::carry_once(limbs);
  }

  /// Moves every limb's excess up at once. That is enough for limbs under 2^(offset + 53).
  [[gnu::always_inline]] static FloatResidue carry_once(const Doubles (&limbs)[kLimbs]) {
    Doubles excess[kLimbs];
    FloatResidue result;
    for_each_limb([&]<unsigned I>(Fixed<I>) {
      constexpr double kRounder = rounder(Integers::offset(I + 1));
      excess[I] = limbs[I] + kRounder - kRounder;
      result.limb[I] = limbs[I] - excess[I];
    });
    carry(excess, result.limb);
    return result;
  }

  /// A column's products are added to a constant so large that only their upper parts register. A second fused
  /// multiply-add gives what each of them lost.
  template <bool Square>
  [[gnu::flatten, gnu::noinline]] static FloatResidue product(const Loose& a, const Loose& b) {
    Doubles upper[kLimbs];
    Doubles lower[kLimbs];
    for_each_limb([&]<unsigned K>(Fixed<K>) { upper[K] = splat(kColumnRounder<K>); });
    Doubles wrapped[kLimbs];
    for_each_limb([&]<unsigned J>(Fixed<J>) { wrapped[J] = b.limb[J] * kWrap; });
    // The sums fill the registers. Hiding these addresses makes each multiply-add read its factor from memory.
    const Doubles* factors[2] = {b.limb, wrapped};
    const auto read = [&](unsigned list, unsigned index) __attribute__((always_inline)) {
      asm volatile("" : "+r"(factors[list]));
      return factors[list][index];
    };
    for_each_limb([&]<unsigned I>(Fixed<I>) {
      for_each_limb([&]<unsigned J>(Fixed<J>) {
        if constexpr (!Square || J >= I) {
          constexpr unsigned kColumn = (I + J) % kLimbs;
          const Doubles x = Square && J > I ? a.limb[I] + a.limb[I] : a.limb[I];
          const Doubles grown = Isa::fused(x, read((I + J) / kLimbs, J), upper[kColumn]);
          const Doubles lost = Isa::fused(x, read((I + J) / kLimbs, J), upper[kColumn] - grown);
          upper[kColumn] = grown;
          lower[kColumn] = Isa::in_register(I == 0 ? lost : lower[kColumn] + lost);
        }
      });
    });
    for_each_limb([&]<unsigned K>(Fixed<K>) { upper[K] -= kColumnRounder<K>; });
    carry(upper, lower);
    return carry_once(lower);
  }

 private:
  static constexpr double kWrap = 19 * 0x1p-255;

  static constexpr double two_to(unsigned bits) {
    double power = 1;
    for (unsigned i = 0; i < bits; ++i) power *= 2;
    return power;
  }
  // Adding this to a number under 2^(bits + 51) rounds it to a multiple of 2^bits.
  static constexpr double rounder(unsigned bits) { return 1.5 * two_to(bits + 52); }

  // The largest sum of a column's products, for loose factors.
  static constexpr double column_bound(unsigned column) {
    double sum = 0;
    for (unsigned i = 0; i < kLimbs; ++i) {
      const unsigned j = (column + kLimbs - i) % kLimbs;
      sum += 4.001 * two_to(Integers::offset(i + 1) + Integers::offset(j + 1)) * (i + j < kLimbs ? 1 : kWrap);
    }
    return sum;
  }

  template <unsigned Column>
  static constexpr double kColumnRounder = [] {
    constexpr unsigned kNext = Integers::offset(Column + 1);
    static_assert(column_bound(Column) * (Column + 1 == kLimbs ? 19 : 1) < 0.99 * two_to(kNext + 52));
    return rounder(kNext + 1);
  }();

  [[gnu::always_inline]] static Doubles splat(double value) { return value - Doubles{}; }

  [[gnu::always_inline]] static void for_each_limb(const auto& visit) {
    [&]<unsigned... I>(std::integer_sequence<unsigned, I...>)
        __attribute__((always_inline)) { (visit(Fixed<I>()), ...); }(std::make_integer_sequence<unsigned, kLimbs>());
  }

  // Adds each excess to the next limb. 2^255 is 19, so the last wraps around.
  [[gnu::always_inline]] static void carry(const Doubles (&excess)[kLimbs], Doubles (&limbs)[kLimbs]) {
    limbs[0] = Isa::fused(excess[kLimbs - 1], splat(kWrap), limbs[0]);
    HASHWEAVE_UNROLLED
    for (unsigned i = 1; i < kLimbs; ++i) limbs[i] += excess[i - 1];
  }

  // An integer under 2^52 is the fraction of a number with the right exponent.
  [[gnu::always_inline]] static FloatResidue from_integers(const Integers& integers) {
    FloatResidue result;
    for_each_limb([&]<unsigned I>(Fixed<I>) {
      constexpr double kLeadingOne = two_to(Integers::offset(I) + 52);
      result.limb[I] = Doubles(integers.limb[I] | Limb(splat(kLeadingOne))) - kLeadingOne;
    });
    return result;
  }
};

template <class Isa>
[[gnu::always_inline]] inline FloatResidue<Isa> tidy(const LooseFloats<Isa>& a) {
  return FloatResidue<Isa>::carry_once(a.limb);
}

template <class Isa>
[[gnu::always_inline]] inline LooseFloats<Isa> operator+(const FloatResidue<Isa>& a, const FloatResidue<Isa>& b) {
  LooseFloats<Isa> sum;
  HASHWEAVE_UNROLLED
  for (unsigned i = 0; i < sum.kLimbs; ++i) sum.limb[i] = a.limb[i] + b.limb[i];
  return sum;
}

template <class Isa>
[[gnu::always_inline]] inline LooseFloats<Isa> operator-(const FloatResidue<Isa>& a, const FloatResidue<Isa>& b) {
  LooseFloats<Isa> difference;
  HASHWEAVE_UNROLLED
  for (unsigned i = 0; i < difference.kLimbs; ++i) difference.limb[i] = a.limb[i] - b.limb[i];
  return difference;
}

template <class Isa>
[[gnu::always_inline]] inline FloatResidue<Isa> operator*(const LooseFloats<Isa>& a, const LooseFloats<Isa>& b) {
  return FloatResidue<Isa>::template product<false>(a, b);
}

template <class Isa>
[[gnu::always_inline]] inline FloatResidue<Isa> square(const LooseFloats<Isa>& a) {
  return FloatResidue<Isa>::template product<true>(a, a);
}

template <class Isa>
typename Isa::Limb is_odd(const FloatResidue<Isa>& a) {
  return is_odd(a.integers());
}

template <class Isa>
typename Isa::Limb is_zero(const FloatResidue<Isa>& a) {
  return is_zero(a.integers());
}

template <class Isa>
FloatResidue<Isa> select(typename Isa::Limb mask, const FloatResidue<Isa>& a, const FloatResidue<Isa>& b) {
  FloatResidue<Isa> chosen;
  for (unsigned i = 0; i < chosen.kLimbs; ++i) chosen.limb[i] = mask != 0 ? a.limb[i] : b.limb[i];
  return chosen;
}

}  // namespace hashweave::cpu
