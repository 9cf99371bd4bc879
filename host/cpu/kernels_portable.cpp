#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "compute/portable.hpp"
#include "cpu/make_kernels.hpp"
#include "cpu/residue_kernel.hpp"

namespace hashweave::cpu {
namespace {

struct PortablePairs : PlainSums<16> {
  static constexpr unsigned kTileRows = 4;

  [[gnu::always_inline]] static Sum add_products(Sum sum, Lanes a, Lanes b) {
#ifdef __SSE2__
    return sum + Sum(_mm_madd_epi16(__m128i(a), __m128i(b)));
#else
    return sum + (a << 16 >> 16) * (b << 16 >> 16) + (a >> 16) * (b >> 16);
#endif
  }
  [[gnu::always_inline]] static Lanes in_register(Lanes value) { return value; }
};

}  // namespace

constexpr LimbKernels kPortableLimbs = make_limb_kernels<Portable, 1, WholeFactors<Portable>, 3, Residue<Portable>>();
constexpr ResidueKernels kPortableResidues = make_residue_kernels<PortablePairs>();

}  // namespace hashweave::cpu
