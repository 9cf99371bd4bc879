#pragma once

#include "cpu/montgomery_kernel.hpp"
#include "cpu/product_kernel.hpp"

namespace hashweave::cpu {

template <class MatrixIsa, unsigned TileRows, class PowerIsa, unsigned LimbStep>
consteval Kernels make_kernels(const char* name) {
  static_assert(MatrixIsa::kLanes == PowerIsa::kLanes && PowerIsa::kLanes <= kMaxLanes);
  using Product = ProductKernel<MatrixIsa, TileRows>;
  using Montgomery = MontgomeryKernel<PowerIsa, LimbStep>;
  return {name,
          PowerIsa::kLanes,
          MatrixIsa::kBits,
          PowerIsa::kBits,
          LimbStep,
          Product::scratch_bytes,
          Product::run,
          Montgomery::scratch_bytes,
          Montgomery::prepare,
          Montgomery::load,
          Montgomery::multiply,
          Montgomery::store};
}

}  // namespace hashweave::cpu
