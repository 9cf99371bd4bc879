#include <immintrin.h>

#include "cpu/vnni.hpp"

namespace hashweave::cpu {
namespace {

struct Instructions {
  using Vector = PlainSums<64>::Lanes;

  [[gnu::always_inline]] static Vector add_products(Vector sum, Vector a, Vector b) {
    return in_register(Vector(_mm512_dpwssd_epi32(__m512i(sum), __m512i(a), __m512i(b))));
  }
  [[gnu::always_inline]] static Vector in_register(Vector value) {
    asm("" : "+v"(value));
    return value;
  }
};

}  // namespace

constexpr ResidueKernels kAvx512VnniResidues = make_residue_kernels<Vnni<Instructions, 64>>();

}  // namespace hashweave::cpu
