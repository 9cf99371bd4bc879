// The IFMA kernels with their two instructions computed lane by lane, so that they are tested on any processor.
#include "cpu/ifma.hpp"

namespace hashweave::cpu {
namespace {

// VPMADD52LUQ and VPMADD52HUQ: the factors' low 52 bits make a 104-bit product, half of which is added.
struct ModelInstructions {
  static EightLanes add_half(EightLanes sum, EightLanes a, EightLanes b, int shift) {
    constexpr std::uint64_t kMask = (std::uint64_t{1} << 52) - 1;
    for (int lane = 0; lane < 8; ++lane) {
      sum[lane] += static_cast<std::uint64_t>(__uint128_t{a[lane] & kMask} * (b[lane] & kMask) >> shift) & kMask;
    }
    return sum;
  }
  static EightLanes add_low(EightLanes sum, EightLanes a, EightLanes b) { return add_half(sum, a, b, 0); }
  static EightLanes add_high(EightLanes sum, EightLanes a, EightLanes b) { return add_half(sum, a, b, 52); }
  static EightLanes in_register(EightLanes value) { return value; }
};

}  // namespace

extern const LimbKernels kIfmaModel;
constexpr LimbKernels kIfmaModel = make_ifma_kernels<ModelInstructions>();

}  // namespace hashweave::cpu
