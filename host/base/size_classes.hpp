#pragma once

#include <map>

#include "base/matrices.hpp"

namespace hashweave {

/// A batch is padded to its longest number, so numbers of very different lengths go in separate batches.
inline unsigned size_class(unsigned bits) { return std::bit_width((std::max(bits, 1U) - 1) / 256); }

/// The numbers below `count`, grouped by key(i).
template <class Key>
auto group_by(std::size_t count, const Key& key) {
  std::map<decltype(key(0)), std::vector<std::uint64_t>> groups;
  for (std::size_t i = 0; i < count; ++i) groups[key(i)].push_back(i);
  return groups;
}

/// number(i) for each member, as a stack of 1 x 1 matrices whose width is a multiple of `step_bits`.
template <class Number>
OwnedMatrices padded_stack(std::span<const std::uint64_t> members, const Number& number, unsigned step_bits) {
  unsigned bits = 1;
  for (const std::uint64_t i : members) bits = std::max(bits, number(i).bits());
  OwnedMatrices stack = OwnedMatrices::zeros({members.size(), 1, 1}, round_up(bits, step_bits));
  stack.bits = bits;
  for (std::size_t i = 0; i < members.size(); ++i) std::ranges::copy(number(members[i]).words(), stack.at(i));
  return stack;
}

}  // namespace hashweave
