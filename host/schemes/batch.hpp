// Verifies many packets through one random combination, and names the bad ones.
#pragma once

#include "schemes/scheme.hpp"

namespace hashweave {

/// A set with an invalid packet passes with probability at most 2^-kWeightBits. The order must be above 2^kWeightBits.
inline constexpr unsigned kWeightBits = 128;

/// Packets in range, one a row, in order of generation.
struct PacketRows {
  Matrices coefficients, payloads;
  std::span<const std::size_t> generations;
};

/// Those of the ascending `rows` that fail when checked alone. The weights always come fresh from the OS.
std::vector<std::size_t> find_invalid(Verifier& verifier, Device device, const Natural& order,
                                      const PacketRows& packets, std::span<const std::size_t> rows,
                                      unsigned weight_bits = kWeightBits);

}  // namespace hashweave
