#include <arm_neon.h>

#include "cpu/float_field.hpp"
#include "cpu/float_limbs.hpp"
#include "cpu/make_kernels.hpp"
#include "cpu/residue_kernel.hpp"

namespace hashweave::cpu {
namespace {

struct Neon {
  using Limb [[gnu::vector_size(16)]] = std::uint64_t;
  using Doubles [[gnu::vector_size(16)]] = double;

  [[gnu::always_inline]] static Doubles fused(Doubles a, Doubles b, Doubles c) { return vfmaq_f64(c, a, b); }
  [[gnu::always_inline]] static Doubles fused_difference(Doubles a, Doubles b, Doubles c) { return vfmsq_f64(c, a, b); }
  [[gnu::always_inline]] static auto in_register(auto value) {
    asm("" : "+w"(value));
    return value;
  }
};

// The limbs are those of AVX2.
struct NeonLimbs : Neon {
  using Sum = Limb;
  static constexpr unsigned kLanes = 2;
  static constexpr unsigned kBits = 26;
  static constexpr bool kSplit = false;

  [[gnu::always_inline]] static Sum add_low(Sum sum, Limb a, Limb b) {
    return vmlal_u32(sum, vmovn_u64(a), vmovn_u64(b));
  }
  [[gnu::always_inline]] static Sum add_high(Sum sum, Limb /*a*/, Limb /*b*/) { return sum; }
  [[gnu::always_inline]] static Limb broadcast(std::uint64_t value) { return Limb{} + value; }
  [[gnu::always_inline]] static Limb broadcast_multiplier(const std::uint32_t* value) { return broadcast(*value); }
};

struct NeonPairs : Neon {
  using Lanes [[gnu::vector_size(16)]] = std::int32_t;
  /// The two products of a lane are added up apart, and joined at the end.
  struct Sum {
    int32x4_t first_lanes, last_lanes;
  };
  static constexpr unsigned kTileRows = 4;
  static constexpr bool kSharesProducts = false;

  [[gnu::always_inline]] static Sum start(Lanes lanes) {
    return {vzip1q_s32(lanes, Lanes{}), vzip2q_s32(lanes, Lanes{})};
  }
  [[gnu::always_inline]] static Lanes total(Sum sum) { return vpaddq_s32(sum.first_lanes, sum.last_lanes); }
  [[gnu::always_inline]] static Sum add_products(Sum sum, Lanes a, Lanes b) {
    const int16x8_t x = vreinterpretq_s16_s32(a);
    const int16x8_t y = vreinterpretq_s16_s32(b);
    return {vmlal_s16(sum.first_lanes, vget_low_s16(x), vget_low_s16(y)), vmlal_high_s16(sum.last_lanes, x, y)};
  }
};

}  // namespace

constexpr LimbKernels kNeonLimbs =
    make_limb_kernels<NeonLimbs, 4, FloatLimbs<Neon>, 10, FloatResidue<FloatLimbs<Neon>>>();
constexpr ResidueKernels kNeonResidues = make_residue_kernels<NeonPairs>();

}  // namespace hashweave::cpu
