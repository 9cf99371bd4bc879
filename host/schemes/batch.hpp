// Verifies many packets through one random combination, and names the bad ones.
#pragma once

#include "schemes/claims.hpp"

namespace hashweave {

/// Makes the packets that fail when checked alone kPolluted, and those whose payloads are out of range kMalformed. They
/// are in order of generation, and their signatures have been screened. The weights always come fresh from the OS. They
/// have the ring's weight_bits() unless a test asks for fewer.
void mark_invalid(Verifier& verifier, Device device, const PacketCodec& codec, PacketList packets,
                  std::optional<unsigned> weight_bits = {});

}  // namespace hashweave
