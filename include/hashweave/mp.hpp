#pragma once

#include "hashweave/device.hpp"
#include "hashweave/natural.hpp"

/// Batches of plain integers, of any mix of lengths. The two lists are equally long, or one has a single number.
namespace hashweave::mp {

inline constexpr unsigned kMaxBits = 1U << 17;

std::vector<Natural> mul(std::span<const Natural> xs, std::span<const Natural> ys, Device device = {});

struct Division {
  std::vector<Natural> quotients, remainders;
};
/// Throws InputError, with the index, for a zero divisor.
Division divmod(std::span<const Natural> xs, std::span<const Natural> ys, Device device = {});

}  // namespace hashweave::mp
