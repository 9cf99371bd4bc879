#include <immintrin.h>

#include "cpu/float_field.hpp"
#include "cpu/float_limbs.hpp"
#include "cpu/make_kernels.hpp"
#include "cpu/residue_kernel.hpp"

namespace hashweave::cpu {
namespace {

struct Avx2 {
  using Limb [[gnu::vector_size(32)]] = std::uint64_t;
  using Doubles [[gnu::vector_size(32)]] = double;

  [[gnu::always_inline]] static Doubles fused(Doubles a, Doubles b, Doubles c) { return _mm256_fmadd_pd(a, b, c); }
  // GCC would negate `a` by an instruction of its own if several products share it.
  [[gnu::always_inline]] static Doubles fused_difference(Doubles a, Doubles b, Doubles c) {
    asm("vfnmadd231pd %2, %1, %0" : "+x"(c) : "x"(a), "xm"(b));
    return c;
  }
  [[gnu::always_inline]] static auto in_register(auto value) {
    asm("" : "+x"(value));
    return value;
  }
};

// Ten limbs of 26 bits hold a symbol and leave room for 64 products with a 32-bit coefficient.
struct Avx2Limbs : Avx2 {
  using Sum = Limb;
  static constexpr unsigned kLanes = 4;
  static constexpr unsigned kBits = 26;
  static constexpr bool kSplit = false;

  [[gnu::always_inline]] static Sum add_low(Sum sum, Limb a, Limb b) {
    return sum + Sum(_mm256_mul_epu32(__m256i(a), __m256i(b)));
  }
  [[gnu::always_inline]] static Sum add_high(Sum sum, Limb /*a*/, Limb /*b*/) { return sum; }
  [[gnu::always_inline]] static Limb broadcast(std::uint64_t value) { return Limb{} + value; }
  // The multiplication ignores the copy that lands in each lane's upper half.
  [[gnu::always_inline]] static Limb broadcast_multiplier(const std::uint32_t* value) {
    return Limb(_mm256_set1_epi32(static_cast<int>(*value)));
  }
};

struct Avx2Pairs : Avx2, PlainSums<32> {
  static constexpr unsigned kTileRows = 4;
  static constexpr bool kSharesProducts = true;

  [[gnu::always_inline]] static Sum add_products(Sum sum, Lanes a, Lanes b) {
    return in_register(Sum(_mm256_add_epi32(__m256i(sum), _mm256_madd_epi16(__m256i(a), __m256i(b)))));
  }
};

}  // namespace

constexpr LimbKernels kAvx2Limbs =
    make_limb_kernels<Avx2Limbs, 2, FloatLimbs<Avx2>, 4, FloatResidue<FloatLimbs<Avx2>>>();
constexpr ResidueKernels kAvx2Residues = make_residue_kernels<Avx2Pairs>();

}  // namespace hashweave::cpu
