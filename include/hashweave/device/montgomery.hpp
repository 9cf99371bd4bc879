// Montgomery multiplication on plain numbers. residue.hpp wraps it in a type that keeps track of the form.
#pragma once

#include "hashweave/device/number.hpp"

namespace hashweave::device {

/// An odd modulus below 2^(32 * Words). Pass it to a kernel by value, so that moduli and devices cannot clash.
template <int Words>
struct OddModulus {
  Word words[Words];
  Word negated_inverse;  // -1 / modulus mod 2^32

  HASHWEAVE_INLINE static OddModulus from_words(const Word* words, int count) {
    OddModulus result{};
    for (int i = 0; i < count; ++i) result.words[i] = words[i];
    // An odd number is its own inverse to 3 bits, and each Newton step doubles that.
    Word inverse = words[0];
    for (int step = 0; step < 4; ++step) inverse *= 2 - words[0] * inverse;
    result.negated_inverse = 0 - inverse;
    return result;
  }
};

/// Arithmetic modulo an odd p < R = 2^(32 * kWords). p may fill its top word, or leave many words empty.
/// Time depends on the data: not for secrets.
template <class Team, int Limbs>
class Montgomery {
  static_assert(Limbs % 2 == 0, "limbs alternate between two accumulators");

 public:
  using Value = Number<Team, Limbs>;
  static constexpr int kWords = Value::kWords;
  using Modulus = OddModulus<kWords>;
  /// The alignment, in words, of a multiplier in memory.
  static constexpr int kAlignment = kWords % 4 == 0 ? 4 : 2;

  HASHWEAVE_INLINE explicit Montgomery(const Modulus& modulus)
      : modulus_(Value::load(modulus.words, kWords)), negated_inverse_(modulus.negated_inverse) {}

  /// a * b / R mod p, for any a, b < R. The result is below R; it is below 2p if a or b is below p.
  /// Every lane streams all kWords words of `b` from memory, which takes the fewest registers and the least code.
  [[nodiscard]] HASHWEAVE_INLINE Value multiply(const Value& a, const Word* b) const {
    Sums sums{};
    HASHWEAVE_NO_UNROLL
    for (int first = 0; first < kWords; first += kRowsAtOnce) {
      const Rows rows = *reinterpret_cast<const Rows*>(b + first);
      HASHWEAVE_UNROLL
      for (const Word factor : rows.words) sums = divide_by_word(add_row(sums, a.limb, 0, factor));
    }
    return collect(sums);
  }

  /// The same, with both operands in registers.
  [[nodiscard]] HASHWEAVE_INLINE Value multiply(const Value& a, const Value& b) const {
    Sums sums{};
    HASHWEAVE_NO_UNROLL
    for (int lane = 0; lane < Team::kLanes; ++lane) {
      HASHWEAVE_UNROLL
      for (const Word limb : b.limb) sums = divide_by_word(add_row(sums, a.limb, 0, Team::from_lane(limb, lane)));
    }
    return collect(sums);
  }

  /// As multiply(a, a), in three quarters of the products. For limb r of any lane, every lane takes its own limb r
  /// once and those above it twice, which covers each pair of limbs and leaves no lane idle.
  [[nodiscard]] HASHWEAVE_INLINE Value square(const Value& a) const {
    Word doubled[Limbs + 1];
    HASHWEAVE_UNROLL
    for (int i = 0; i <= Limbs; ++i) doubled[i] = (i < Limbs ? a.limb[i] << 1 : 0) | (i > 0 ? a.limb[i - 1] >> 31 : 0);
    Sums sums{};
    HASHWEAVE_NO_UNROLL
    for (int lane = 0; lane < Team::kLanes; ++lane) {
      HASHWEAVE_UNROLL
      for (int r = 0; r < Limbs; ++r) {
        const Word own = doubled[r] >> 1 | doubled[r + 1] << 31;
        const Word factor = Team::from_lane(own, lane);
        Word row[Limbs];
        HASHWEAVE_UNROLL
        for (int i = 0; i < Limbs; ++i) row[i] = i == r ? own : doubled[i] & (i == r + 1 ? ~1U : ~0U);
        sums = add_row(sums, row, r, factor);
        // The bit that doubling pushed out of the lane.
        if (r + 1 < Limbs) add_above(sums.odd, doubled[Limbs] != 0 ? factor : 0);
        sums = divide_by_word(sums);
      }
    }
    return collect(sums);
  }

  /// a - p if a >= p, else a: the canonical residue of any a < 2p.
  [[nodiscard]] HASHWEAVE_INLINE Value reduce(Value a) const { return subtract(a, modulus_); }

  /// a + b mod p, for a, b < p.
  [[nodiscard]] HASHWEAVE_INLINE Value add(Value a, const Value& b) const {
    const bool carry = a.add(b);
    const bool borrow = a.subtract(modulus_);
    a.add(modulus_, borrow && !carry);
    return a;
  }

  /// a - b mod p, for a, b < p.
  [[nodiscard]] HASHWEAVE_INLINE Value subtract(Value a, const Value& b) const {
    a.add(modulus_, a.subtract(b));
    return a;
  }

 private:
  // With fewer than 8 rows to a loop pass, ptxas adds register moves on the multiply unit.
  static constexpr int kRowsAtOnce = kWords % 8 == 0 ? 8 : kWords;
  struct alignas(4 * kAlignment) Rows {
    Word words[kRowsAtOnce];
  };

  static constexpr int kPairs = Limbs / 2;
  // Held as 64-bit values, or ptxas splits the pairs between loop passes and spends moves to rejoin them.
  struct Accumulator {
    std::uint64_t pairs[kPairs];
    Word carries;
  };
  // A lane's running sum is stray + even + 2^32 * odd. A product of an even limb lands on a pair of `even`, and one of
  // an odd limb on a pair of `odd`, so each is one 64-bit multiply-add.
  struct Sums {
    Accumulator even, odd;
    Word stray;
  };

  // Adds every other limb, from pair `first` on, times the factor.
  HASHWEAVE_INLINE static void add_products(CarryChain chain, Accumulator& sum, const Word* limbs, int first,
                                            Word factor) {
    if (first >= kPairs) return;
    HASHWEAVE_UNROLL
    for (int i = 0; i < kPairs; ++i) {
      if (i >= first) sum.pairs[i] = chain.multiply_add(sum.pairs[i], limbs[2 * i], factor);
    }
    sum.carries = chain.add(sum.carries, 0);
  }

  HASHWEAVE_INLINE static void add_above(Accumulator& sum, Word word) {
    std::uint64_t& top = sum.pairs[kPairs - 1];
    CarryChain chain;
    top = join_words(low_word(top), chain.add(high_word(top), word));
    sum.carries = chain.add(sum.carries, 0);
  }

  // sums + factor * the limbs from `first` on.
  HASHWEAVE_INLINE static Sums add_row(Sums sums, const Word (&limbs)[Limbs], int first, Word factor) {
    add_products({}, sums.even, limbs, (first + 1) / 2, factor);
    add_products({}, sums.odd, limbs + 1, first / 2, factor);
    return sums;
  }

  // (sums + p * m) / 2^32, where m clears the lowest word. Dividing swaps the two accumulators' roles.
  [[nodiscard]] HASHWEAVE_INLINE Sums divide_by_word(Sums sums) const {
    std::uint64_t& lowest = sums.even.pairs[0];
    const Word m = Team::from_lane((low_word(lowest) + sums.stray) * negated_inverse_, 0);
    CarryChain from_stray;
    lowest = join_words(from_stray.add(low_word(lowest), sums.stray), high_word(lowest));
    add_products(from_stray, sums.odd, modulus_.limb + 1, 0, m);
    add_products({}, sums.even, modulus_.limb, 0, m);

    Sums shifted{sums.odd, {}, high_word(lowest)};
    HASHWEAVE_UNROLL
    for (int i = 1; i < kPairs; ++i) shifted.odd.pairs[i - 1] = sums.even.pairs[i];
    // The top lane wraps around to lane 0, whose lowest word is now zero.
    const Word from_above = Team::kLanes == 1 ? 0 : Team::from_lane(low_word(lowest), Team::lane() + 1);
    shifted.odd.pairs[kPairs - 1] = std::uint64_t{sums.even.carries} + from_above;
    return shifted;
  }

  [[nodiscard]] HASHWEAVE_INLINE Value collect(const Sums& sums) const {
    Value result;
    CarryChain chain;
    HASHWEAVE_UNROLL
    for (int i = 0; i < kPairs; ++i) {
      result.limb[2 * i] =
          chain.add(low_word(sums.even.pairs[i]), i == 0 ? sums.stray : high_word(sums.odd.pairs[i - 1]));
      result.limb[2 * i + 1] = chain.add(high_word(sums.even.pairs[i]), low_word(sums.odd.pairs[i]));
    }
    const Word overflow = chain.add(sums.even.carries, high_word(sums.odd.pairs[kPairs - 1]));
    // The whole sum is below R + p, so one subtraction brings it below R.
    result.subtract(modulus_, result.absorb(overflow));
    return result;
  }

  Value modulus_;
  Word negated_inverse_;
};

}  // namespace hashweave::device
