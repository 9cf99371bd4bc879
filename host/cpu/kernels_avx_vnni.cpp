#include <immintrin.h>

#include "cpu/vnni.hpp"

namespace hashweave::cpu {
namespace {

struct Instructions {
  using Vector = PlainSums<32>::Lanes;

  [[gnu::always_inline]] static Vector add_products(Vector sum, Vector a, Vector b) {
    return in_register(Vector(_mm256_dpwssd_avx_epi32(__m256i(sum), __m256i(a), __m256i(b))));
  }
  [[gnu::always_inline]] static Vector in_register(Vector value) {
    asm("" : "+x"(value));
    return value;
  }
};

}  // namespace

constexpr ResidueKernels kAvxVnniResidues = make_residue_kernels<Vnni<Instructions, 32>>();

}  // namespace hashweave::cpu
