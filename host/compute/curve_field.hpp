// Residues modulo 2^255 - 19, one a lane, as compute/edwards.hpp takes them, in limbs of 51 bits.
#pragma once

#include "compute/limbs.hpp"

namespace hashweave {

/// A limb is a little over 3 times its nominal range at most. IFMA has no such room, and there loose values are tidy
/// too.
template <class Isa, unsigned Count = 5>
struct LooseResidue {
  static constexpr unsigned kLimbs = Count;
  typename Isa::Limb limb[kLimbs];
};

/// A limb exceeds its nominal range by under a thousandth. With another count of limbs, it can only be converted.
template <class Isa, unsigned Count = 5>
struct Residue : LooseResidue<Isa, Count> {
  using Loose = LooseResidue<Isa, Count>;
  using Limb = typename Isa::Limb;
  using Sum = typename Isa::Sum;
  using Loose::kLimbs;
  using Loose::limb;
  using Quarters = Limb[4];

  [[gnu::always_inline]] static constexpr unsigned offset(unsigned i) { return (255 * i + kLimbs - 1) / kLimbs; }
  [[gnu::always_inline]] static constexpr unsigned width(unsigned i) { return offset(i + 1) - offset(i); }
  [[gnu::always_inline]] static constexpr std::uint64_t mask(unsigned i) { return (std::uint64_t{1} << width(i)) - 1; }
  [[gnu::always_inline]] static auto times_19(auto value) { return (value << 4) + (value << 1) + value; }

  [[gnu::always_inline]] static Residue constant(std::uint64_t a, std::uint64_t b, std::uint64_t c, std::uint64_t d) {
    return from_quarters({Isa::broadcast(a), Isa::broadcast(b), Isa::broadcast(c), Isa::broadcast(d)});
  }

  /// From the addresses of 8 words for each lane, `skip` words on. A number that store() did not write must be tidied.
  [[gnu::always_inline]] static Residue load(const Word* const* numbers, unsigned skip) {
    Quarters quarters;
    Limbs<Isa>::gather_quarters(numbers, skip, quarters);
    return from_quarters(quarters);
  }

  /// Writes a number that is barely over 2^255 at most.
  [[gnu::noinline]] void store(Word* const* numbers, unsigned skip) const {
    Quarters quarters{};
    Limb carry{};
    HASHWEAVE_UNROLLED
    for (unsigned i = 0; i < kLimbs; ++i) {
      carry += limb[i];
      const Limb part = i + 1 < kLimbs ? carry & mask(i) : carry;
      carry >>= width(i);
      quarters[offset(i) / 64] |= part << offset(i) % 64;
      if (offset(i) % 64 + width(i) > 64) quarters[offset(i) / 64 + 1] |= part >> (64 - offset(i) % 64);
    }
    Limbs<Isa>::scatter_quarters(quarters, numbers, skip);
  }

  /// The value below the modulus, with each limb in its nominal range.
  [[nodiscard, gnu::noinline]] Residue canonical() const {
    Limb carry = Isa::broadcast(19);
    for (unsigned i = 0; i < kLimbs; ++i) carry = (carry + limb[i]) >> width(i);
    carry = times_19(carry);
    Residue result;
    for (unsigned i = 0; i < kLimbs; ++i) {
      carry += limb[i];
      result.limb[i] = carry & mask(i);
      carry >>= width(i);
    }
    return result;
  }

  /// Moves every limb's excess up at once. That is enough for limbs under 2^10 times their range.
  [[gnu::always_inline]] static Residue carry_once(const Limb (&limbs)[kLimbs]) {
    Residue result;
    HASHWEAVE_UNROLLED
    for (unsigned i = 0; i < kLimbs; ++i) {
      const unsigned below = (i + kLimbs - 1) % kLimbs;
      const Limb carry = limbs[below] >> width(below);
      result.limb[i] = (limbs[i] & mask(i)) + (i == 0 ? times_19(carry) : carry);
    }
    return result;
  }

  template <bool Square>
  [[gnu::noinline]] static Residue product(const Loose& a, const Loose& b) {
    if constexpr (Isa::kSplit) {
      return split_product<Square>(a, b);
    } else {
      return whole_product<Square>(a, b);
    }
  }

 private:
  [[gnu::always_inline]] static Residue from_quarters(const Quarters& quarters) {
    Residue result;
    HASHWEAVE_UNROLLED
    for (unsigned i = 0; i < kLimbs; ++i) {
      Limb part = quarters[offset(i) / 64] >> offset(i) % 64;
      if (offset(i) % 64 + width(i) > 64) part |= quarters[offset(i) / 64 + 1] << (64 - offset(i) % 64);
      result.limb[i] = i + 1 < kLimbs ? part & mask(i) : part;
    }
    return result;
  }

  // 2^255 is 19, so a product past the top wraps around. A column stays under 2^112.
  template <bool Square>
  [[gnu::always_inline]] static Residue whole_product(const Loose& a, const Loose& b) {
    Limb wrapped[kLimbs];
    HASHWEAVE_UNROLLED
    for (unsigned j = 1; j < kLimbs; ++j) wrapped[j] = 19 * b.limb[j];
    Sum sums[kLimbs]{};
    HASHWEAVE_UNROLLED
    for (unsigned i = 0; i < kLimbs; ++i) {
      HASHWEAVE_UNROLLED
      for (unsigned j = Square ? i : 0; j < kLimbs; ++j) {
        Sum& sum = sums[(i + j) % kLimbs];
        sum = Isa::add_low(sum, a.limb[i] << (Square && i != j ? 1 : 0), i + j < kLimbs ? b.limb[j] : wrapped[j]);
      }
    }
    const auto carry_from = [&](unsigned i) __attribute__((always_inline)) {
      const Sum carry = sums[i] >> width(i);
      sums[i] &= mask(i);
      sums[(i + 1) % kLimbs] += i + 1 == kLimbs ? times_19(carry) : carry;
    };
    // Two chains side by side halve the wait.
    HASHWEAVE_UNROLLED
    for (unsigned i = 0; i <= (kLimbs + 1) / 2; ++i) {
      carry_from(i);
      carry_from((i + kLimbs / 2) % kLimbs);
    }
    Residue result;
    HASHWEAVE_UNROLLED
    for (unsigned i = 0; i < kLimbs; ++i) result.limb[i] = static_cast<Limb>(sums[i]);
    return result;
  }

  // A high half starts at bit 52, one above the next limb, and so counts twice. A column stays under 2^61.
  template <bool Square>
  [[gnu::always_inline]] static Residue split_product(const Loose& a, const Loose& b) {
    Sum low[2 * kLimbs]{};
    Sum high[2 * kLimbs]{};
    const auto add_term = [&](unsigned i, unsigned j) __attribute__((always_inline)) {
      low[i + j] = Isa::add_low(low[i + j], a.limb[i], b.limb[j]);
      high[i + j + 1] = Isa::add_high(high[i + j + 1], a.limb[i], b.limb[j]);
    };
    HASHWEAVE_UNROLLED
    for (unsigned i = 0; i < kLimbs; ++i) {
      HASHWEAVE_UNROLLED
      for (unsigned j = Square ? i + 1 : 0; j < kLimbs; ++j) add_term(i, j);
    }
    if constexpr (Square) {
      HASHWEAVE_UNROLLED
      for (unsigned i = 0; i < 2 * kLimbs; ++i) {
        low[i] += low[i];
        high[i] += high[i];
      }
      HASHWEAVE_UNROLLED
      for (unsigned i = 0; i < kLimbs; ++i) add_term(i, i);
    }
    Limb folded[kLimbs];
    HASHWEAVE_UNROLLED
    for (unsigned i = 0; i < kLimbs; ++i)
      folded[i] = low[i] + (high[i] << 1) + times_19(low[i + kLimbs] + (high[i + kLimbs] << 1));
    return carry_once(folded);
  }
};

template <class Isa>
[[gnu::always_inline]] inline Residue<Isa> tidy(const LooseResidue<Isa>& a) {
  return Residue<Isa>::carry_once(a.limb);
}

template <class Isa>
[[gnu::always_inline]] inline LooseResidue<Isa> operator+(const Residue<Isa>& a, const Residue<Isa>& b) {
  LooseResidue<Isa> sum;
  HASHWEAVE_UNROLLED
  for (unsigned i = 0; i < sum.kLimbs; ++i) sum.limb[i] = a.limb[i] + b.limb[i];
  if constexpr (Isa::kSplit) return tidy(sum);
  return sum;
}

/// Twice the modulus is added, so that no limb goes below zero.
template <class Isa>
[[gnu::always_inline]] inline LooseResidue<Isa> operator-(const Residue<Isa>& a, const Residue<Isa>& b) {
  LooseResidue<Isa> difference;
  HASHWEAVE_UNROLLED
  for (unsigned i = 0; i < difference.kLimbs; ++i)
    difference.limb[i] = a.limb[i] + 2 * (Residue<Isa>::mask(i) - (i == 0 ? 18 : 0)) - b.limb[i];
  if constexpr (Isa::kSplit) return tidy(difference);
  return difference;
}

template <class Isa>
[[gnu::always_inline]] inline Residue<Isa> operator*(const LooseResidue<Isa>& a, const LooseResidue<Isa>& b) {
  return Residue<Isa>::template product<false>(a, b);
}

template <class Isa>
[[gnu::always_inline]] inline Residue<Isa> square(const LooseResidue<Isa>& a) {
  return Residue<Isa>::template product<true>(a, a);
}

template <class Isa, unsigned Count>
typename Isa::Limb is_odd(const Residue<Isa, Count>& a) {
  return typename Isa::Limb{} - (a.canonical().limb[0] & 1);
}

template <class Isa, unsigned Count>
typename Isa::Limb is_zero(const Residue<Isa, Count>& a) {
  const auto reduced = a.canonical();
  typename Isa::Limb any{};
  for (const auto& limb : reduced.limb) any |= limb;
  return typename Isa::Limb{} - ((any - 1) >> 63);
}

template <class Isa>
Residue<Isa> select(typename Isa::Limb mask, const Residue<Isa>& a, const Residue<Isa>& b) {
  Residue<Isa> chosen;
  for (unsigned i = 0; i < chosen.kLimbs; ++i) chosen.limb[i] = b.limb[i] ^ ((a.limb[i] ^ b.limb[i]) & mask);
  return chosen;
}

}  // namespace hashweave
