// The leaf routines that are compiled once for each instruction set. They allocate nothing and share no inline code
// with the rest of the library, so the linker cannot leak their instructions to a processor that lacks them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hashweave::cpu {

using Word = std::uint32_t;

inline constexpr unsigned kMaxLanes = 8;
/// A multiple of the columns that any product kernel takes at once.
inline constexpr unsigned kMaxStrip = 32;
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

struct ProductTask {
  Operand left, right, out;
  std::size_t rows, inner, columns;
  bool accumulate;
};

/// Two signed numbers of 16 bits, the first in the low half.
using Pair = Word;

/// No residue is larger than this, or smaller than minus this.
inline constexpr int kMaxResidue = 4095;
/// How far past half its prime a residue can be. The reduction of a sum under 2^31 rounds the sum, the prime's
/// reciprocal and their product to 24 bits, and each of those moves the result by 128 at most.
inline constexpr int kReductionError = 384;

/// Takes a number's limbs of 16 bits to its residues, times a weight for each prime.
struct Conversion {
  const Pair* powers;         // [prime][word]: the weight times 2^(16 limb), for the word's two limbs
  const std::int32_t* flips;  // [words - 1][prime]: the residue of the number whose limbs are all 2^15
};

inline constexpr unsigned kCorrectionPairs = 2;
inline constexpr unsigned kQuotientSplit = 11;

/// The constants of the product through residues, for primes whose product M is over any sum by 1%.
///
/// A result is a sum of terms times constants. The terms come in pairs:
///   each residue,                                                  times M / prime;
///   the laps, which are the whole part of the sum of residue / prime, times -M;
///   the top bits of what the output held, which count only towards the quotient;
///   the quotient by the modulus, in two parts split at kQuotientSplit, times minus the modulus.
/// The constants before the quotient's are reduced by the modulus.
struct ResidueBasis {
  unsigned primes;
  unsigned signed_words;  // enough for the modulus and a sign
  unsigned addend_shift;  // leaves those top bits, of which there are 12
  const Word* values;
  const float* reciprocals;
  Conversion left, right;  // the weights are the inverse of M / prime, and 1
  /// [row][pair of terms], in signed limbs. Rows 0 and 1 hold 2^32 / prime, rows 2 and 3 hold 2^32 constant / modulus,
  /// and the rest hold the constants.
  const Pair* recombination;
};

struct ResidueKernels {
  unsigned strip;  // the columns that the kernel takes at once
  std::size_t (*scratch)(const ProductTask& task, const ResidueBasis& basis);
  /// The processor must be set to round to nearest.
  void (*product)(const ProductTask& task, const ResidueBasis& basis, void* scratch);
};

/// A modulus in limbs of power_bits, whose count is a multiple of limb_step. It leaves two bits to spare for
/// Montgomery's reduction, and five for Barrett's.
struct ChainModulus {
  unsigned limbs, bits;
  const std::uint64_t* negated;  // 2^(limbs * power_bits) - modulus
  bool barrett;
  const std::uint64_t* factor;           // the modulus; for Barrett, 2^(bits - 2 + limbs * power_bits) / modulus
  const std::uint64_t* negated_inverse;  // for Montgomery, in limb_step limbs
};

/// How a point lies in memory. compute/edwards.hpp has the types.
enum class PointForm : std::uint8_t {
  kEncoded,
  /// An Affine, and then minus its product, aligned to 64 bytes. The address of the second coordinate stands for its
  /// negative.
  kAffine,
  kFull,
  kUniform,  // only read: the 64 bytes from which an element is derived
  kNegated,  // only written: the negative, in full
};

/// `vectors` times `lanes` chains of additions, which all take each step together.
struct CurveChains {
  void* scratch;  // holds their values between calls
  std::size_t vectors;
};

/// The kernels whose lanes hold limbs of 26 bits or more.
struct LimbKernels {
  unsigned lanes;
  unsigned matrix_bits;
  unsigned power_bits;
  unsigned limb_step;

  std::size_t (*product_scratch)(const ProductTask& task, const Barrett& barrett);
  void (*product)(const ProductTask& task, const Barrett& barrett, void* scratch);

  // `lanes` chains of modular products, whose values stay in the scratch memory between calls. The processor must be
  // set to round towards zero.
  std::size_t (*chain_scratch)(const ChainModulus& modulus);
  void (*chain_prepare)(const ChainModulus& modulus, void* scratch);
  void (*chain_load)(const ChainModulus& modulus, void* scratch, const Word* const* numbers, unsigned words);
  /// Squares if numbers[0] is null.
  void (*chain_multiply)(const ChainModulus& modulus, void* scratch, const Word* const* numbers, unsigned words);
  /// Canonical residues, for the first `count` lanes.
  void (*chain_store)(const ChainModulus& modulus, void* scratch, Word* const* numbers, unsigned words, unsigned count);

  // Each list of points has an address for every lane of every vector.
  std::size_t (*curve_scratch)(std::size_t vectors);
  void (*curve_load)(const CurveChains& chains, PointForm form, const Word* const* points);
  /// Doubles if points[0] is null. The form is kAffine or kFull.
  void (*curve_add)(const CurveChains& chains, PointForm form, const Word* const* points);
  void (*curve_store)(const CurveChains& chains, PointForm form, Word* const* points);
  /// Writes a word for each encoding, which is zero if it is valid. It needs no scratch memory.
  void (*curve_judge)(const Word* const* encodings, Word* verdicts, std::size_t vectors);
  /// In place, for distinct points listed as [vector][lane].
  void (*curve_make_affine)(Word* const* points, unsigned vectors);
};

struct Kernels : LimbKernels {
  ResidueKernels residues;
  const char* name;
};

extern const LimbKernels kPortableLimbs;
extern const ResidueKernels kPortableResidues;
#ifdef __x86_64__
extern const LimbKernels kAvx2Limbs, kIfmaLimbs;
extern const ResidueKernels kAvx2Residues, kAvxVnniResidues, kAvx512VnniResidues;
#elifdef __aarch64__
extern const LimbKernels kNeonLimbs;
extern const ResidueKernels kNeonResidues;
#endif

}  // namespace hashweave::cpu
