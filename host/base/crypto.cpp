#include "base/crypto.hpp"

#include <openssl/evp.h>
#include <openssl/rand.h>

#include <algorithm>
#include <bit>
#include <optional>

#include "base/openssl.hpp"

namespace hashweave::crypto {
namespace {

using openssl::require;
using Context = openssl::Owned<EVP_MD_CTX>;
using KeyHandle = openssl::Owned<EVP_PKEY>;

Context new_context() { return openssl::own(EVP_MD_CTX_new(), EVP_MD_CTX_free); }

// It is fetched once, since the lookup would cost more than hashing a packet's header. Requires a ForkFence.
const EVP_MD* sha256_algorithm() {
  static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  return algorithm;
}

KeyHandle load_key(decltype(EVP_PKEY_new_raw_public_key) load, ByteView key) {
  return openssl::own(load(EVP_PKEY_ED25519, nullptr, key.data(), key.size()), EVP_PKEY_free);
}

}  // namespace

Part::Part(std::uint32_t counter) {
  for (int shift = 24; shift >= 0; shift -= 8) bytes.push_back(static_cast<std::uint8_t>(counter >> shift));
}

SecretBytes frame(std::initializer_list<Part> parts) {
  SecretBytes framed;
  for (const Part& part : parts) {
    const Part length(static_cast<std::uint32_t>(part.bytes.size()));
    framed.insert(framed.end(), length.bytes.begin(), length.bytes.end());
    framed.insert(framed.end(), part.bytes.begin(), part.bytes.end());
  }
  return framed;
}

Digest sha256(ByteView bytes) {
  const ForkFence fence;
  Digest digest;
  require(EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, sha256_algorithm(), nullptr) == 1);
  return digest;
}

// next() may wait for a file, so only the calls that take OpenSSL's locks are fenced.
Digest sha256_of_pieces(const std::function<ByteView()>& next) {
  std::optional<ForkFence> fence(std::in_place);
  const Context context = new_context();
  require(EVP_DigestInit_ex(context.get(), sha256_algorithm(), nullptr) == 1);
  fence.reset();
  for (ByteView piece = next(); !piece.empty(); piece = next())
    require(EVP_DigestUpdate(context.get(), piece.data(), piece.size()) == 1);
  Digest digest;
  require(EVP_DigestFinal_ex(context.get(), digest.data(), nullptr) == 1);
  return digest;
}

void shake256(ByteView bytes, std::span<std::uint8_t> output) {
  const ForkFence fence;
  const Context context = new_context();
  require(EVP_DigestInit_ex(context.get(), EVP_shake256(), nullptr) == 1 &&
          EVP_DigestUpdate(context.get(), bytes.data(), bytes.size()) == 1 &&
          EVP_DigestFinalXOF(context.get(), output.data(), output.size()) == 1);
}

Bytes hash_to_number(ByteView bytes, std::size_t modulus_bytes) {
  Bytes number(modulus_bytes + 16);
  shake256(bytes, number);
  std::ranges::reverse(number);
  return number;
}

void fill_random(std::span<std::uint8_t> output) {
  const ForkFence fence;
  require(RAND_bytes_ex(nullptr, output.data(), output.size(), 0) == 1);
}

std::uint64_t random_seed() {
  std::array<std::uint8_t, 8> bytes{};
  fill_random(bytes);
  return std::bit_cast<std::uint64_t>(bytes);
}

bool is_prime(ByteView little_endian) {
  const auto number =
      openssl::own(BN_lebin2bn(little_endian.data(), static_cast<int>(little_endian.size()), nullptr), BN_free);
  const int result =
      openssl::interruptibly([&](BN_GENCB* callback) { return BN_check_prime(number.get(), nullptr, callback); });
  require(result >= 0);
  return result == 1;
}

Bytes random_prime(unsigned bits) {
  const ForkFence fence;
  const openssl::Owned<BIGNUM> prime = openssl::number();
  require(BN_generate_prime_ex(prime.get(), static_cast<int>(bits), 0, nullptr, nullptr, nullptr) == 1);
  Bytes bytes(BN_num_bytes(prime.get()));
  require(BN_bn2lebinpad(prime.get(), bytes.data(), static_cast<int>(bytes.size())) >= 0);
  return bytes;
}

Key public_key(ByteView secret) {
  const ForkFence fence;
  Key key;
  std::size_t size = key.size();
  require(EVP_PKEY_get_raw_public_key(load_key(EVP_PKEY_new_raw_private_key, secret).get(), key.data(), &size) == 1);
  return key;
}

Signature sign(ByteView secret, ByteView message) {
  const ForkFence fence;
  const KeyHandle key = load_key(EVP_PKEY_new_raw_private_key, secret);
  const Context context = new_context();
  Signature signature;
  std::size_t size = signature.size();
  require(EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, key.get()) == 1 &&
          EVP_DigestSign(context.get(), signature.data(), &size, message.data(), message.size()) == 1);
  return signature;
}

bool signature_valid(const Key& signer, ByteView message, const Signature& signature) {
  const ForkFence fence;
  const KeyHandle key = load_key(EVP_PKEY_new_raw_public_key, signer);
  const Context context = new_context();
  require(EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, key.get()) == 1);
  const int result =
      EVP_DigestVerify(context.get(), signature.data(), signature.size(), message.data(), message.size());
  ERR_clear_error();
  return result == 1;
}

std::string hex(ByteView bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const std::uint8_t byte : bytes) text += {kDigits[byte >> 4], kDigits[byte & 15]};
  return text;
}

}  // namespace hashweave::crypto
