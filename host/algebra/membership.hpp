#pragma once

#include "algebra/backend.hpp"
#include "hashweave/group.hpp"

namespace hashweave {

/// The position of the first number that is not in the group. `numbers` is a dense host view, as wide as the modulus.
std::optional<std::size_t> first_outside(const Group& group, const Matrices& numbers, Backend& backend);

}  // namespace hashweave
