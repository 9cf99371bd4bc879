#include <immintrin.h>

#include "cpu/ifma.hpp"

namespace hashweave::cpu {
namespace {

struct Instructions {
  [[gnu::always_inline]] static EightLanes add_low(EightLanes sum, EightLanes a, EightLanes b) {
    return EightLanes(_mm512_madd52lo_epu64(__m512i(sum), __m512i(a), __m512i(b)));
  }
  [[gnu::always_inline]] static EightLanes add_high(EightLanes sum, EightLanes a, EightLanes b) {
    return EightLanes(_mm512_madd52hi_epu64(__m512i(sum), __m512i(a), __m512i(b)));
  }
  [[gnu::always_inline]] static EightLanes in_register(EightLanes value) {
    asm("" : "+v"(value));
    return value;
  }
};

}  // namespace

constexpr LimbKernels kIfmaLimbs = make_ifma_kernels<Instructions>();

}  // namespace hashweave::cpu
