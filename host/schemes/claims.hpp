// Turns sets of packets into claims, by random combinations.
#pragma once

#include "format/gathering.hpp"
#include "schemes/scheme.hpp"

namespace hashweave {

struct ClaimChecker {
  Verifier& verifier;
  Device device;
  const PacketCodec& codec;
  unsigned weight_bits;

  /// Whether each set passes. All are judged in one call, each with fresh weights, and a lone packet with none. No
  /// packet is in two sets, and each set is in order of generation. If a payload proves to be out of range, every set
  /// fails, and the scheme is not asked.
  [[nodiscard]] std::vector<bool> check(std::span<const PacketList> sets) const;
};

}  // namespace hashweave
