#pragma once

#include "format/packet_format.hpp"
#include "schemes/scheme.hpp"

namespace hashweave {

struct Manifest::State {
  /// The record's id must be set.
  State(std::shared_ptr<const Scheme> its_scheme, ManifestRecord its_record, Setting its_setting);

  const std::shared_ptr<const Scheme> scheme;
  const ManifestRecord record;
  const Setting setting;
  const Layout& layout = record.layout;
  const CodingRing& ring = *setting.ring;
  const std::unique_ptr<Verifier> verifier;
  const PacketCodec codec;
};

/// Adds the Ed25519 signature to a record that has its id.
void sign_record(ManifestRecord& record, ByteView secret_seed);

}  // namespace hashweave
