#pragma once

#include "cpu/chain_kernel.hpp"
#include "cpu/product_kernel.hpp"

namespace hashweave::cpu {

template <class MatrixIsa, unsigned TileRows, class PowerIsa, unsigned LimbStep>
consteval Kernels make_kernels(const char* name) {
  static_assert(MatrixIsa::kLanes == PowerIsa::kLanes && PowerIsa::kLanes <= kMaxLanes);
  using Product = ProductKernel<MatrixIsa, TileRows>;
  using Chain = ChainKernel<PowerIsa, LimbStep>;
  return {
      name,         PowerIsa::kLanes,     MatrixIsa::kBits, PowerIsa::kBits, LimbStep,        Product::scratch_bytes,
      Product::run, Chain::scratch_bytes, Chain::prepare,   Chain::load,     Chain::multiply, Chain::store};
}

}  // namespace hashweave::cpu
