#pragma once

#include "format/packet_format.hpp"
#include "schemes/scheme.hpp"

namespace hashweave {

struct Manifest::State {
  /// The record's id must be set.
  State(ManifestRecord its_record, Group its_group);

  const ManifestRecord record;
  const Layout& layout = record.layout;
  const Group group;
  const PacketCodec codec;
  const std::unique_ptr<Verifier> verifier;
};

/// The bytes of a file in one symbol: the most that are always below the order. Throws InputError if the order is
/// too small for batch verification.
std::size_t symbol_bytes_in(const Group& group);

}  // namespace hashweave
