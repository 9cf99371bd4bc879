// Digests, randomness, primality and Ed25519, from OpenSSL.
#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

#include "base/wiped.hpp"
#include "hashweave/types.hpp"

namespace hashweave::crypto {

using Key = std::array<std::uint8_t, 32>;
using Signature = std::array<std::uint8_t, 64>;

/// A part of a framed message. Counters are 4 big-endian bytes.
struct Part {
  // NOLINTBEGIN(google-explicit-constructor): parts are listed in braces
  Part(ByteView view) : bytes(view.begin(), view.end()) {}
  Part(const char* text) : bytes(text, text + std::string_view(text).size()) {}
  Part(std::uint32_t counter);
  // NOLINTEND(google-explicit-constructor)

  SecretBytes bytes;
};

/// Each part preceded by its length, in 4 big-endian bytes.
SecretBytes frame(std::initializer_list<Part> parts);

Digest sha256(ByteView bytes);
/// The digest of the pieces that next() gives, up to the first empty one.
Digest sha256_of_pieces(const std::function<ByteView()>& next);
void shake256(ByteView bytes, std::span<std::uint8_t> output);
/// 16 bytes more than a modulus has of SHAKE256, as a big-endian number, returned little-endian.
Bytes hash_to_number(ByteView bytes, std::size_t modulus_bytes);
void fill_random(std::span<std::uint8_t> output);
std::uint64_t random_seed();
/// At least 64 rounds of Miller-Rabin with random bases, so it holds for a number chosen by an adversary.
bool is_prime(ByteView little_endian);
/// Little-endian, of exactly so many bits.
Bytes random_prime(unsigned bits);

Key public_key(ByteView secret);
Signature sign(ByteView secret, ByteView message);
bool signature_valid(const Key& signer, ByteView message, const Signature& signature);

std::string hex(ByteView bytes);

}  // namespace hashweave::crypto
