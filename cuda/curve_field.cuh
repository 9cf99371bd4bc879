// Residues modulo 2^255 - 19 in one thread's registers, as compute/edwards.hpp takes them.
#pragma once

#include "hashweave/device/carry.hpp"

namespace hashweave::cuda {

/// Any number below 2^256, so there are no loose values. What passes 2^256 comes back as 38 times as much.
struct Residue {
  using Word = device::Word;
  using CarryChain = device::CarryChain;
  static constexpr int kWords = 8;

  Word limb[kWords];

  HASHWEAVE_INLINE static Residue constant(std::uint64_t a, std::uint64_t b, std::uint64_t c, std::uint64_t d) {
    using device::high_word, device::low_word;
    return {
        {low_word(a), high_word(a), low_word(b), high_word(b), low_word(c), high_word(c), low_word(d), high_word(d)}};
  }

  /// Adds or subtracts one word. Returns the carry or the borrow.
  template <bool Subtract>
  HASHWEAVE_INLINE Word add_word(Word word) {
    CarryChain chain;
    HASHWEAVE_UNROLL
    for (int i = 0; i < kWords; ++i)
      limb[i] = Subtract ? chain.subtract(limb[i], i == 0 ? word : 0) : chain.add(limb[i], i == 0 ? word : 0);
    return Subtract ? chain.borrow() : chain.carry();
  }

  /// The value below the modulus.
  [[nodiscard]] HASHWEAVE_INLINE Residue canonical() const {
    constexpr Word kTop = Word{1} << 31;
    Residue low = *this;
    low.limb[kWords - 1] &= ~kTop;
    low.add_word<false>(19 * (limb[kWords - 1] >> 31));
    Residue less = low;
    less.add_word<false>(19);
    less.limb[kWords - 1] ^= kTop;
    return select(0 - (less.limb[kWords - 1] >> 31), low, less);
  }

  // After a second carry the lowest word is small, and after a second borrow it is large, so there is no third.
  HASHWEAVE_INLINE friend Residue operator+(Residue a, const Residue& b) {
    CarryChain chain;
    HASHWEAVE_UNROLL
    for (int i = 0; i < kWords; ++i) a.limb[i] = chain.add(a.limb[i], b.limb[i]);
    const Word again = a.add_word<false>(chain.carry() != 0 ? 38 : 0);
    a.limb[0] += again != 0 ? 38 : 0;
    return a;
  }

  HASHWEAVE_INLINE friend Residue operator-(Residue a, const Residue& b) {
    CarryChain chain;
    HASHWEAVE_UNROLL
    for (int i = 0; i < kWords; ++i) a.limb[i] = chain.subtract(a.limb[i], b.limb[i]);
    const Word again = a.add_word<true>(chain.borrow() != 0 ? 38 : 0);
    a.limb[0] -= again != 0 ? 38 : 0;
    return a;
  }

  HASHWEAVE_INLINE friend Residue operator*(const Residue& a, const Residue& b) {
    // Pair k of sums[parity] starts at word 2 k + parity, so each word product is one 64-bit multiply-add.
    std::uint64_t sums[2][kWords]{};
    HASHWEAVE_UNROLL
    for (int row = 0; row < kWords; ++row) {
      std::uint64_t* const aligned = sums[row % 2] + row / 2;
      CarryChain chain = add_products(aligned, a.limb, b.limb[row]);
      if (row > 0) aligned[kWords / 2] = device::join_words(chain.carry(), 0);
      // Its last pair holds one carry at most, so it makes none.
      add_products(sums[(row + 1) % 2] + (row + 1) / 2, a.limb + 1, b.limb[row]);
    }
    Word high[kWords];
    std::uint64_t folded[2][kWords / 2]{};
    Word low[kWords];
    CarryChain chain;
    merge(chain, sums[0], sums[1], 0, low);
    merge(chain, sums[0] + kWords / 2, sums[1] + kWords / 2, device::high_word(sums[1][kWords / 2 - 1]), high);

    HASHWEAVE_UNROLL
    for (int i = 0; i < kWords / 2; ++i) folded[0][i] = device::join_words(low[2 * i], low[2 * i + 1]);
    const Word above = add_products(folded[0], high, 38).carry();
    add_products(folded[1], high + 1, 38);
    Residue result;
    CarryChain last;
    merge(last, folded[0], folded[1], 0, result.limb);
    const Word again = result.add_word<false>(38 * last.add(above, device::high_word(folded[1][kWords / 2 - 1])));
    result.limb[0] += again != 0 ? 38 : 0;
    return result;
  }

  HASHWEAVE_INLINE friend Residue square(const Residue& a) { return a * a; }
  HASHWEAVE_INLINE friend Residue tidy(const Residue& a) { return a; }
  HASHWEAVE_INLINE friend Word is_odd(const Residue& a) { return 0 - (a.canonical().limb[0] & 1); }

  HASHWEAVE_INLINE friend Word is_zero(const Residue& a) {
    const Residue reduced = a.canonical();
    Word any = 0;
    HASHWEAVE_UNROLL
    for (const Word word : reduced.limb) any |= word;
    return any == 0 ? ~Word{0} : 0;
  }

  HASHWEAVE_INLINE friend Residue select(Word mask, Residue a, const Residue& b) {
    HASHWEAVE_UNROLL
    for (int i = 0; i < kWords; ++i) a.limb[i] = mask != 0 ? a.limb[i] : b.limb[i];
    return a;
  }

 private:
  // Adds every other word times the factor.
  HASHWEAVE_INLINE static CarryChain add_products(std::uint64_t* pairs, const Word* words, Word factor) {
    CarryChain chain;
    HASHWEAVE_UNROLL
    for (int i = 0; i < kWords / 2; ++i) pairs[i] = chain.multiply_add(pairs[i], words[2 * i], factor);
    return chain;
  }

  // The low 8 words of even + 2^32 odd + below.
  HASHWEAVE_INLINE static void merge(CarryChain& chain, const std::uint64_t* even, const std::uint64_t* odd, Word below,
                                     Word* words) {
    HASHWEAVE_UNROLL
    for (int i = 0; i < kWords / 2; ++i) {
      words[2 * i] = chain.add(device::low_word(even[i]), i == 0 ? below : device::high_word(odd[i - 1]));
      words[2 * i + 1] = chain.add(device::high_word(even[i]), device::low_word(odd[i]));
    }
  }
};

}  // namespace hashweave::cuda
