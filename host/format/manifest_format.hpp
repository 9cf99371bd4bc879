// A manifest's bytes. docs/formats.md specifies them.
#pragma once

#include <optional>
#include <string>

#include "base/crypto.hpp"
#include "format/layout.hpp"
#include "hashweave/natural.hpp"

namespace hashweave {

enum class GeneratorMode : std::uint8_t { kSeeded, kKeyed };

struct ManifestRecord {
  std::string scheme;
  std::string group;
  Natural modulus, order;  // zero unless the group's name leaves them open
  GeneratorMode generator_mode = GeneratorMode::kSeeded;
  Layout layout;
  Bytes nonce;  // of keyed schemes
  Bytes public_key;
  std::vector<Digest> digests;
  Bytes public_values;

  Digest id{};  // of all the above

  Bytes block_signatures;  // which only encoders need
  /// The id cannot cover them, since they may depend on it. Version 1 of the format has no checksum.
  std::optional<Digest> signatures_checksum;
  struct Signed {
    crypto::Key signer;
    crypto::Signature signature;
  };
  std::optional<Signed> signature;
};

Digest compute_id(const ManifestRecord& record);
Bytes write_manifest(const ManifestRecord& record);

/// From the first kManifestStartBytes or more: a length that the whole cannot pass. Throws an InputError if they are
/// not a manifest's, or if its shape is past a limit.
std::uint64_t max_manifest_bytes(ByteView start);
std::uint64_t max_manifest_bytes(const Layout& layout);
inline constexpr std::size_t kManifestStartBytes = std::size_t{1} << 20;

/// Checks the structure, the limits and the id, in time and memory linear in the bytes. The group and the scheme's
/// values are left to the caller.
ManifestRecord read_manifest(ByteView bytes);

}  // namespace hashweave
