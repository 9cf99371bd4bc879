// A key's bytes, and the secrets that come from its seed. docs/formats.md specifies them.
#pragma once

#include <string>

#include "groups/secret_factors.hpp"

namespace hashweave {

/// No key is longer.
inline constexpr std::size_t kMaxKeyBytes = 4096;
inline constexpr std::size_t kKeySeedBytes = 32;

struct KeyRecord {
  std::string scheme;
  SecretBytes seed;
  secret::Factors factors;  // empty in a scheme without a modulus

  void derive(ByteView use, std::span<std::uint8_t> secret) const;
  [[nodiscard]] SecretBytes derive(std::string_view use, std::size_t bytes) const;
  [[nodiscard]] SecretBytes signing_seed() const { return derive("ed25519", 32); }
};

SecretBytes write_key(const KeyRecord& record);
/// Checks the structure and the checksum.
KeyRecord read_key(ByteView bytes);

}  // namespace hashweave
