// The VNNI kernels with their instruction computed lane by lane, so that they are tested on any processor.
#include "cpu/vnni.hpp"

namespace hashweave::cpu {
namespace {

// VPDPWSSD: each lane gets the products of its two pairs of signed 16-bit numbers, and wraps around if it overflows.
template <unsigned Bytes>
struct VnniModel {
  using Vector = typename PlainSums<Bytes>::Lanes;

  [[gnu::noinline]] static Vector add_products(Vector sum, Vector a, Vector b) {
    for (unsigned lane = 0; lane < Bytes / 4; ++lane) {
      const auto product = [&](int shift) {
        return std::int64_t{static_cast<std::int16_t>(a[lane] >> shift)} * static_cast<std::int16_t>(b[lane] >> shift);
      };
      sum[lane] = static_cast<std::int32_t>(sum[lane] + product(0) + product(16));
    }
    return sum;
  }
  static Vector in_register(Vector value) { return value; }
};

}  // namespace

extern const ResidueKernels kAvxVnniModel, kAvx512VnniModel;
constexpr ResidueKernels kAvxVnniModel = make_residue_kernels<Vnni<VnniModel<32>, 32>>();
constexpr ResidueKernels kAvx512VnniModel = make_residue_kernels<Vnni<VnniModel<64>, 64>>();

}  // namespace hashweave::cpu
