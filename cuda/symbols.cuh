// The end of both tensor-core products: reducing a sum and writing out tiles of symbols.
//
// A modulus of any size is moved up by whole words until it has from 226 to 257 bits, and symbols with it. Register
// indices are then the same for every modulus, and the move costs only an offset in addresses.
#pragma once

#include "base/gmp.hpp"
#include "cuda/kernels.hpp"
#include "cuda/view.cuh"
#include "hashweave/device/carry.hpp"

namespace hashweave::cuda {

inline constexpr int kSymbolWords = 9;
inline constexpr int kTileColumns = 8;

struct ScaledModulus {
  explicit ScaledModulus(const Natural& modulus) : offset(static_cast<int>(tensor_word_offset(modulus))) {
    const mpz_class scaled = to_mpz(modulus) << (offset * kWordBits);
    const unsigned dropped = modulus.bits() + offset * kWordBits - 2;
    store(power_of_two(kSymbolWords * kWordBits) - scaled, negated);
    reciprocal = mpz_class(power_of_two(dropped + 64) / scaled).get_ui();
    shift = dropped - 7 * kWordBits;
  }

  int offset;                  // in words
  Word negated[kSymbolWords];  // 2^288 - scaled
  std::uint64_t reciprocal;    // 2^(bits + 62) / scaled
  unsigned shift;              // bit (bits - 2) is this one of word 7
};

using Sum = Word[kSymbolWords + 1];

/// sum[First..Last) += factor * number, dropping the carry.
template <int First, int Last>
__device__ void add_multiple(Sum& sum, const Word (&number)[kSymbolWords], Word factor) {
  std::uint64_t carry = 0;
#pragma unroll
  for (int i = First; i < Last; ++i) {
    carry += sum[i];
    if (i - First < kSymbolWords) carry += std::uint64_t{number[i - First]} * factor;
    sum[i] = static_cast<Word>(carry);
    carry >>= kWordBits;
  }
}

/// Adds the symbol that `out` already holds.
__device__ inline void add_stored(Sum& sum, const ScaledModulus& modulus, const View& out, std::size_t matrix,
                                  std::size_t row, std::size_t column) {
  if (row >= out.rows || column >= out.columns) return;
  const Word* const stored = out.at(matrix, row, column);
  Word words[kSymbolWords];
#pragma unroll
  for (int i = 0; i < kSymbolWords; ++i) {
    words[i] =
        static_cast<unsigned>(i - modulus.offset) < static_cast<unsigned>(out.words) ? stored[i - modulus.offset] : 0;
  }
  add_multiple<0, kSymbolWords + 1>(sum, words, 1);
}

/// Writes the canonical residue of a sum below 2^40 times the scaled modulus, as kSymbolWords words.
__device__ inline void reduce_to(Word* target, Sum& sum, const ScaledModulus& modulus) {
  // Dropping the low bits loses under a half, and rounding the reciprocal far less: the quotient is at most 1 too low.
  const std::uint64_t top = std::uint64_t{__funnelshift_r(sum[8], sum[9], modulus.shift)} << 32 |
                            __funnelshift_r(sum[7], sum[8], modulus.shift);
  const std::uint64_t quotient = __umul64hi(top, modulus.reciprocal);
  add_multiple<0, kSymbolWords>(sum, modulus.negated, static_cast<Word>(quotient));
  add_multiple<1, kSymbolWords>(sum, modulus.negated, static_cast<Word>(quotient >> 32));
  Word smaller[kSymbolWords];
  device::CarryChain chain;
#pragma unroll
  for (int i = 0; i < kSymbolWords; ++i) smaller[i] = chain.add(sum[i], modulus.negated[i]);
  const bool too_large = chain.carry() != 0;
#pragma unroll
  for (int i = 0; i < kSymbolWords; ++i) target[i] = too_large ? smaller[i] : sum[i];
}

/// A tile's row is 72 words, which 8 lanes cross in 9 passes: whole sectors of global memory, and distinct banks.
/// In pass p a lane has word 8p + lane, which is in column p unless the lane is below p.
class TileRow {
 public:
  /// For a row in which the view has so many of the tile's columns.
  __device__ TileRow(const ScaledModulus& modulus, const View& view, int columns)
      : words_(view.words), start_(lane() - modulus.offset) {
    // Bit 8 - w stands for word w. A lane meets the words in falling order from its own number, wrapping at 9.
    const unsigned stored = ((1U << view.words) - 1) << (kSymbolWords - view.words - modulus.offset);
    present_ = (stored << kSymbolWords | stored) >> (8 - lane()) & ((1U << (columns + (lane() < columns ? 1 : 0))) - 1);
  }

  __device__ static int index(int pass) { return 8 * pass + lane(); }
  __device__ static int column(int pass) { return lane() < pass ? pass - 1 : pass; }
  __device__ static int word(int pass) { return index(pass) - kSymbolWords * column(pass); }

  [[nodiscard]] __device__ bool has(int pass) const { return (present_ >> pass & 1) != 0; }
  /// In the view, from the start of the tile's row.
  [[nodiscard]] __device__ int offset(int pass) const {
    return start_ + pass * (words_ - 1) + (lane() < pass ? kSymbolWords - words_ : 0);
  }

 private:
  __device__ static int lane() { return static_cast<int>(threadIdx.x % 8); }

  int words_, start_;
  unsigned present_;
};

/// Each group of 8 lanes writes one row of a tile from shared memory, where its symbols lie end to end.
__device__ inline void store_tile_row(const Word* staged, const ScaledModulus& modulus, const View& out,
                                      std::size_t matrix, std::size_t row, std::size_t column) {
  const TileRow tile(modulus, out, row < out.rows ? clamped_count(column, out.columns, kTileColumns) : 0);
  Word* const target = out.at(matrix, row, column);
#pragma unroll
  for (int pass = 0; pass < kSymbolWords; ++pass) {
    if (tile.has(pass)) target[tile.offset(pass)] = staged[TileRow::index(pass)];
  }
}

}  // namespace hashweave::cuda
