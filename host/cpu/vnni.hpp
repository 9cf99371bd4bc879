// The shape of the VNNI kernels, apart from the instruction, which the tests replace by a model.
#pragma once

#include "cpu/residue_kernel.hpp"

namespace hashweave::cpu {

/// `Instructions` has add_products and in_register.
template <class Instructions, unsigned Bytes>
struct Vnni : Instructions, PlainSums<Bytes> {
  /// Two instructions start in each cycle and take up to five, so a tile needs ten sums at least. Vectors of 32 bytes
  /// have 16 registers, and those of 64 have 32.
  static constexpr unsigned kTileRows = Bytes == 32 ? 6 : 8;
};

}  // namespace hashweave::cpu
