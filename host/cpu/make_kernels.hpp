#pragma once

#include "cpu/chain_kernel.hpp"
#include "cpu/curve_kernel.hpp"
#include "cpu/product_kernel.hpp"

namespace hashweave::cpu {

template <class MatrixIsa, unsigned TileRows, class PowerIsa, unsigned LimbStep, class CurveField>
consteval LimbKernels make_limb_kernels() {
  static_assert(MatrixIsa::kLanes == PowerIsa::kLanes && PowerIsa::kLanes <= kMaxLanes);
  using Product = ProductKernel<MatrixIsa, TileRows>;
  using Chain = ChainKernel<PowerIsa, LimbStep>;
  using Curve = CurveKernel<CurveField, PowerIsa::kLanes>;
  return {.lanes = PowerIsa::kLanes,
          .matrix_bits = MatrixIsa::kBits,
          .power_bits = PowerIsa::kBits,
          .limb_step = LimbStep,
          .product_scratch = Product::scratch_bytes,
          .product = Product::run,
          .chain_scratch = Chain::scratch_bytes,
          .chain_prepare = Chain::prepare,
          .chain_load = Chain::load,
          .chain_multiply = Chain::multiply,
          .chain_store = Chain::store,
          .curve_scratch = Curve::scratch_bytes,
          .curve_load = Curve::load,
          .curve_add = Curve::add_points,
          .curve_store = Curve::store,
          .curve_judge = Curve::judge,
          .curve_make_affine = Curve::make_affine};
}

}  // namespace hashweave::cpu
