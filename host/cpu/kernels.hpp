// The leaf routines that are compiled once for each instruction set. They allocate nothing and share no inline code
// with the rest of the library, so the linker cannot leak their instructions to a processor that lacks them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hashweave::cpu {

using Word = std::uint32_t;

inline constexpr unsigned kMaxLanes = 8;
/// A multiple of the columns that any product kernel takes at once.
inline constexpr unsigned kMaxStrip = 16;
inline constexpr std::size_t kScratchAlignment = 64;
/// The most terms that one ProductTask may add up.
inline constexpr unsigned kMaxInnerBits = 8;

struct Operand {
  Word* data;
  std::size_t row_pitch;
  unsigned words, bits;
};

/// Barrett's constants for sums below 2^(modulus_bits + quotient_limbs * matrix_bits - 3), in limbs of matrix_bits.
struct Barrett {
  unsigned modulus_bits;
  unsigned limbs;  // enough for twice the modulus
  unsigned quotient_limbs;
  const std::uint64_t* negated;     // 2^(limbs * matrix_bits) - modulus
  const std::uint64_t* reciprocal;  // 2^(modulus_bits - 2 + quotient_limbs * matrix_bits) / modulus
};

/// The constants of the product through residues, as matrices of limbs. R is 2^matrix_bits.
struct ResidueBasis {
  unsigned primes;
  const std::uint64_t* values;            // each under 0.99 R; their product M is over twice any sum
  const std::uint64_t* negated_inverses;  // mod R
  const std::uint64_t* right;             // [prime][limb]: R^limb
  const std::uint64_t* left;              // the same, times R^6 / (M / prime)
  const std::uint64_t* estimate;          // [prime]: R^2 / 4 / prime
  const std::uint64_t* recombination;     // [limb][prime]: M / prime mod the modulus; after the primes, -M
};
/// A recombined sum is under 2^9 R times the modulus.
inline constexpr unsigned kResidueQuotientLimbs = 2;

struct ProductTask {
  Operand left, right, out;
  std::size_t rows, inner, columns;
  bool accumulate;
  Barrett barrett;
  const ResidueBasis* basis;  // null to multiply limb by limb
};

/// A modulus in limbs of power_bits, whose count is a multiple of limb_step. It leaves two bits to spare for
/// Montgomery's reduction, and five for Barrett's.
struct ChainModulus {
  unsigned limbs, bits;
  const std::uint64_t* negated;  // 2^(limbs * power_bits) - modulus
  bool barrett;
  const std::uint64_t* factor;    // the modulus; for Barrett, 2^(bits - 2 + limbs * power_bits) / modulus
  std::uint64_t negated_inverse;  // for Montgomery
};

/// As compute/edwards.hpp has them: an encoding, an Affine or a Point.
enum class PointForm : std::uint8_t { kEncoded, kAffine, kFull };

/// `vectors` times `lanes` chains of additions.
struct CurveChains {
  const Word* const* operands;  // [vector][the initial value, then each step][lane]; null to double
  Word* const* targets;         // [vector][lane]
  std::size_t vectors;
  unsigned steps;
  PointForm first, multipliers, target;
};

struct Kernels {
  const char* name;
  unsigned lanes;
  unsigned matrix_bits;
  unsigned power_bits;
  unsigned limb_step;

  std::size_t (*product_scratch)(const ProductTask& task);
  void (*product)(const ProductTask& task, void* scratch);

  // `lanes` chains of modular products, whose values stay in the scratch memory between calls.
  std::size_t (*chain_scratch)(const ChainModulus& modulus);
  void (*chain_prepare)(const ChainModulus& modulus, void* scratch);
  void (*chain_load)(const ChainModulus& modulus, void* scratch, const Word* const* numbers, unsigned words);
  /// Squares if numbers[0] is null.
  void (*chain_multiply)(const ChainModulus& modulus, void* scratch, const Word* const* numbers, unsigned words);
  /// Canonical residues, for the first `count` lanes.
  void (*chain_store)(const ChainModulus& modulus, void* scratch, Word* const* numbers, unsigned words, unsigned count);

  void (*curve_chains)(const CurveChains& chains);
  /// In place, for distinct points listed as [vector][lane].
  void (*curve_make_affine)(Word* const* points, unsigned vectors);
};

extern const Kernels kPortableKernels;
#ifdef __x86_64__
extern const Kernels kAvx2Kernels;
extern const Kernels kIfmaKernels;
#endif

}  // namespace hashweave::cpu
