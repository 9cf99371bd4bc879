#include "system/crypto.hpp"

#include <openssl/bn.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <bit>
#include <memory>
#include <stdexcept>

#include "system/threads.hpp"

namespace hashweave::crypto {
namespace {

using Context = std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)>;
using KeyHandle = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;

void require(bool succeeded) {
  if (succeeded) return;
  const char* reason = ERR_reason_error_string(ERR_get_error());
  throw std::runtime_error(std::string("OpenSSL failed: ") + (reason != nullptr ? reason : "no reason given"));
}

Context new_context() {
  Context context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  require(context != nullptr);
  return context;
}

KeyHandle load_key(decltype(EVP_PKEY_new_raw_public_key) load, const Key& key) {
  KeyHandle handle(load(EVP_PKEY_ED25519, nullptr, key.data(), key.size()), EVP_PKEY_free);
  require(handle != nullptr);
  return handle;
}

}  // namespace

Part::Part(std::uint32_t counter) {
  for (int shift = 24; shift >= 0; shift -= 8) bytes.push_back(static_cast<std::uint8_t>(counter >> shift));
}

Bytes frame(std::initializer_list<Part> parts) {
  Bytes framed;
  for (const Part& part : parts) {
    const Part length(static_cast<std::uint32_t>(part.bytes.size()));
    framed.insert(framed.end(), length.bytes.begin(), length.bytes.end());
    framed.insert(framed.end(), part.bytes.begin(), part.bytes.end());
  }
  return framed;
}

Digest sha256(ByteView bytes) {
  // Fetched once: the lookup would cost more than hashing a packet's header.
  static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  Digest digest;
  require(EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, algorithm, nullptr) == 1);
  return digest;
}

void shake256(ByteView bytes, std::span<std::uint8_t> output) {
  const Context context = new_context();
  require(EVP_DigestInit_ex(context.get(), EVP_shake256(), nullptr) == 1 &&
          EVP_DigestUpdate(context.get(), bytes.data(), bytes.size()) == 1 &&
          EVP_DigestFinalXOF(context.get(), output.data(), output.size()) == 1);
}

void fill_random(std::span<std::uint8_t> output) {
  require(RAND_bytes_ex(nullptr, output.data(), output.size(), 0) == 1);
}

std::uint64_t random_seed() {
  std::array<std::uint8_t, 8> bytes{};
  fill_random(bytes);
  return std::bit_cast<std::uint64_t>(bytes);
}

bool is_prime(ByteView little_endian) {
  const std::unique_ptr<BIGNUM, decltype(&BN_free)> number(
      BN_lebin2bn(little_endian.data(), static_cast<int>(little_endian.size()), nullptr), BN_free);
  require(number != nullptr);
  // The rounds take seconds at the largest sizes, and an exception must not cross OpenSSL's frames.
  std::exception_ptr interrupted;
  const std::unique_ptr<BN_GENCB, decltype(&BN_GENCB_free)> each_round(BN_GENCB_new(), BN_GENCB_free);
  require(each_round != nullptr);
  const auto go_on = [](int, int, BN_GENCB* callback) {
    try {
      check_interrupt();
      return 1;
    } catch (...) {
      *static_cast<std::exception_ptr*>(BN_GENCB_get_arg(callback)) = std::current_exception();
      return 0;
    }
  };
  BN_GENCB_set(each_round.get(), go_on, &interrupted);
  const int result = BN_check_prime(number.get(), nullptr, each_round.get());
  if (interrupted) std::rethrow_exception(interrupted);
  require(result >= 0);
  return result == 1;
}

Key public_key(const Key& secret) {
  Key key;
  std::size_t size = key.size();
  require(EVP_PKEY_get_raw_public_key(load_key(EVP_PKEY_new_raw_private_key, secret).get(), key.data(), &size) == 1);
  return key;
}

Signature sign(const Key& secret, ByteView message) {
  const KeyHandle key = load_key(EVP_PKEY_new_raw_private_key, secret);
  const Context context = new_context();
  Signature signature;
  std::size_t size = signature.size();
  require(EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, key.get()) == 1 &&
          EVP_DigestSign(context.get(), signature.data(), &size, message.data(), message.size()) == 1);
  return signature;
}

bool signature_valid(const Key& signer, ByteView message, const Signature& signature) {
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
