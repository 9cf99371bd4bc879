// The shape of the AVX-512 IFMA kernels, apart from the two instructions, which the tests replace by a model.
#pragma once

#include "cpu/make_kernels.hpp"

namespace hashweave::cpu {

using EightLanes [[gnu::vector_size(64)]] = std::uint64_t;

/// `Instructions` has add_low, add_high and in_register.
template <class Instructions>
struct Ifma : Instructions {
  using Limb = EightLanes;
  using Sum = EightLanes;
  static constexpr unsigned kLanes = 8;
  static constexpr unsigned kBits = 52;
  static constexpr bool kSplit = true;

  [[gnu::always_inline]] static Limb broadcast(std::uint64_t value) { return Limb{} + value; }
  [[gnu::always_inline]] static Limb broadcast_multiplier(const std::uint64_t* value) { return broadcast(*value); }
};

/// Of the 32 registers, a product tile takes 24 sums, 4 multipliers and a limb; a Montgomery step 10, 10 and 1.
template <class Instructions>
consteval LimbKernels make_ifma_kernels() {
  using Isa = Ifma<Instructions>;
  return make_limb_kernels<Isa, 4, WholeFactors<Isa>, 10, Residue<Isa>>();
}

}  // namespace hashweave::cpu
