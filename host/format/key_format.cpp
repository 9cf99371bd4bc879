#include "format/key_format.hpp"

#include "base/crypto.hpp"
#include "format/fields.hpp"

namespace hashweave {
namespace {

constexpr std::uint16_t kVersion = 1;

}  // namespace

void KeyRecord::derive(ByteView use, std::span<std::uint8_t> secret) const {
  crypto::shake256(crypto::frame({"hashweave/v1/key", ByteView(seed), scheme.c_str(), use}), secret);
}

SecretBytes KeyRecord::derive(std::string_view use, std::size_t bytes) const {
  SecretBytes secret(bytes);
  derive(Bytes(use.begin(), use.end()), secret);
  return secret;
}

SecretBytes write_key(const KeyRecord& record) {
  FieldWriter<SecretBytes> out;
  out.raw(kKeyMagic);
  out.number<std::uint16_t>(kVersion);
  out.field<std::uint8_t>(record.scheme);
  out.raw(record.seed);
  out.field<std::uint16_t>(record.factors.p);
  out.field<std::uint16_t>(record.factors.q);
  out.raw(crypto::sha256(out.bytes));
  return std::move(out.bytes);
}

KeyRecord read_key(ByteView bytes) {
  FieldReader<InputError> in{bytes, "key"};
  in.start(kKeyMagic, kVersion);
  KeyRecord record;
  record.scheme = in.field<std::uint8_t, std::string>();
  const ByteView seed = in.raw(kKeySeedBytes);
  record.seed.assign(seed.begin(), seed.end());
  record.factors.p = in.field<std::uint16_t, SecretBytes>();
  record.factors.q = in.field<std::uint16_t, SecretBytes>();
  const Digest checksum = crypto::sha256(bytes.first(bytes.size() - in.rest.size()));
  if (in.take<Digest>() != checksum) throw InputError("the key is damaged: its content does not match its checksum");
  if (!in.rest.empty()) throw InputError("the key has stray bytes at its end");
  if (!is_plain_name(record.scheme)) throw InputError("the key's scheme has no valid name");
  return record;
}

}  // namespace hashweave
