#include <immintrin.h>

#include "cpu/make_kernels.hpp"

namespace hashweave::cpu {
namespace {

using FourLanes [[gnu::vector_size(32)]] = std::uint64_t;

template <unsigned Bits>
struct Avx2 {
  using Limb = FourLanes;
  using Sum = FourLanes;
  static constexpr unsigned kLanes = 4;
  static constexpr unsigned kBits = Bits;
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
  [[gnu::always_inline]] static Limb in_register(Limb value) {
    asm("" : "+x"(value));
    return value;
  }
};

}  // namespace

// Ten limbs of 26 bits hold a symbol and leave room for 64 products with a 32-bit coefficient.
constexpr Kernels kAvx2Kernels = make_kernels<Avx2<26>, 2, 4, Avx2<28>, 5>("avx2");

}  // namespace hashweave::cpu
