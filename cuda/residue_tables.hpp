// The constants of the residue product, laid out as the tensor cores take them (see residue_product.cu).
#pragma once

#include "hashweave/device/carry.hpp"
#include "hashweave/types.hpp"

namespace hashweave::cuda {

/// The 33 primes just under 58,000. Their product is over 2^522, twice the largest sum of 128 products of 257 bits.
/// A residue reduced by one uncorrected Barrett step is under 1.125 times its prime, and so still fits 16 bits.
inline constexpr int kPrimes = 33;
inline constexpr Word kPrimeLimit = 58'000;
/// One mma converts for 8 primes.
inline constexpr int kPrimeTiles = 5;
/// The fraction bits in the estimate of the sum of residue / prime.
inline constexpr int kEstimateBits = 23;

/// Which of a tile's primes row g converts for. Neighbours differ by 4, so that they store to different banks.
HASHWEAVE_INLINE int prime_of_row(int g) { return g / 2 + g % 2 * 4; }

struct ResidueTables {
  struct alignas(16) Prime {
    Word value;
    Word reciprocal;  // 2^32 / value
    Word inverse;     // 1 / value mod 2^16, in the upper half
  };

  /// From a symbol to its residues, each times a weight.
  struct Conversion {
    /// [tile][lane]: the fragment whose rows g and g + 8 are the low and high bytes of weight x 256^k.
    alignas(16) Word fragments[kPrimeTiles][32][4];
    Word top[kPrimeTiles * 8];  // weight x 2^256
  };

  Prime primes[kPrimeTiles * 8];
  Conversion right;  // weight 1
  Conversion left;   // the weight of the Chinese remainder theorem, times the 2^16 that a Montgomery step removes

  /// [column tile][16 terms][lane]: term 2i + h is byte h of residue i. In tiles 0 to 3, lane group t gets bytes 8t to
  /// 8t + 7 of the recombined sum mod the scaled modulus; in tile 4, group 0 gets the estimate and group 3 byte 32.
  Word recombination[5][5][32];
  Word correction[9];  // minus the product of the primes, mod the scaled modulus
};

}  // namespace hashweave::cuda
