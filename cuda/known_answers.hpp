// A card, a driver or a compiler can be wrong. So before its first use on a card, each family of kernels must give the
// reference's answer to a small problem.
#pragma once

#include "compute/group_law.hpp"
#include "cuda/runtime.hpp"

namespace hashweave::cuda {

enum class Family : std::uint8_t {
  kEncoding,
  kResidueProduct,
  kTiledProduct,
  kElimination,
  kBlockElimination,
  kChains,
  kElementwise,
  kIntegers,
  kWords
};

/// Throws DeviceError if the family has failed its check, now or earlier. A family that is compiled for each width of
/// modulus takes the `law`, and is checked for each width. The work queued on `lane` is left alone.
void require_known_answer(Lane& lane, Family family, const GroupLaw* law = nullptr);

inline void require_known_answer(Lane& lane, Family family, const Natural& modulus) {
  const GroupLaw law(modulus);
  require_known_answer(lane, family, &law);
}

}  // namespace hashweave::cuda
