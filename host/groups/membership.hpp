#pragma once

#include "compute/backend.hpp"
#include "hashweave/group.hpp"

namespace hashweave {

inline GroupLaw law_of(const Group& group) {
  return group.is_curve() ? GroupLaw(CurveAddition{}) : GroupLaw(group.modulus());
}

/// Writes the group's generators from number `first` on into one row in host memory.
void write_generators(const Group& group, std::size_t first, const Matrices& row, Backend& backend);

/// The position of the first number that is not in the group. `numbers` is a dense host view, as wide as the modulus.
std::optional<std::size_t> first_outside(const Group& group, const Matrices& numbers, Backend& backend);

}  // namespace hashweave
