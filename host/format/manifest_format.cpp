#include "format/manifest_format.hpp"

#include <cstring>
#include <utility>

#include "format/packet_format.hpp"
#include "hashweave/error.hpp"

namespace hashweave {
namespace {

// As in PNG, a transfer in text mode changes the first byte or the line endings.
constexpr std::array<std::uint8_t, kManifestMagicBytes> kMagic{0x89, 'H', 'W', 'M', '\r', '\n', 0x1A, '\n'};
constexpr std::uint16_t kVersion = 1;

struct Writer {
  Bytes bytes;

  void raw(ByteView view) { std::ranges::copy(view, std::back_inserter(bytes)); }
  template <class Integer>
  void number(std::uint64_t value) {
    raw(std::bit_cast<std::array<std::uint8_t, sizeof(Integer)>>(static_cast<Integer>(value)));
  }
  template <class Length>
  void field(const auto& content) {
    number<Length>(content.size());
    bytes.insert(bytes.end(), content.begin(), content.end());
  }
};

struct Reader {
  ByteView rest;

  ByteView raw(std::uint64_t count) {
    if (count > rest.size()) throw ManifestError("the manifest is cut short or damaged");
    return std::exchange(rest, rest.subspan(count)).first(count);
  }
  template <class Value>
  Value take() {
    Value value{};
    std::memcpy(&value, raw(sizeof value).data(), sizeof value);
    return value;
  }
  template <class Length, class Content = Bytes>
  Content field() {
    const ByteView view = raw(take<Length>());
    return {view.begin(), view.end()};
  }
};

Writer write_identified_part(const ManifestRecord& record) {
  Writer out;
  out.raw(kMagic);
  out.number<std::uint16_t>(kVersion);
  out.field<std::uint8_t>(record.scheme);
  out.field<std::uint8_t>(record.group);
  out.field<std::uint16_t>(record.modulus.bytes());
  out.field<std::uint16_t>(record.order.bytes());
  out.number<std::uint8_t>(static_cast<std::uint8_t>(record.generator_mode));
  out.number<std::uint32_t>(record.layout.blocks);
  out.number<std::uint32_t>(record.layout.symbols);
  out.number<std::uint16_t>(record.layout.symbol_bytes);
  out.number<std::uint64_t>(record.layout.size);
  out.number<std::uint32_t>(record.digests.size());
  out.field<std::uint8_t>(record.nonce);
  out.field<std::uint64_t>(record.generators);
  for (const Digest& digest : record.digests) out.raw(digest);
  out.field<std::uint64_t>(record.public_values);
  return out;
}

void read_identified_part(Reader& in, ManifestRecord& record) {
  in.raw(kMagic.size());
  if (const auto version = in.take<std::uint16_t>(); version != kVersion) {
    throw ManifestError("the manifest has format version " + std::to_string(version) +
                        ", and this release reads version " + std::to_string(kVersion) + ": upgrade hashweave");
  }
  record.scheme = in.field<std::uint8_t, std::string>();
  record.group = in.field<std::uint8_t, std::string>();
  record.modulus = Natural::from_bytes(in.field<std::uint16_t>());
  record.order = Natural::from_bytes(in.field<std::uint16_t>());
  record.generator_mode = in.take<GeneratorMode>();
  record.layout.blocks = in.take<std::uint32_t>();
  record.layout.symbols = in.take<std::uint32_t>();
  record.layout.symbol_bytes = in.take<std::uint16_t>();
  record.layout.size = in.take<std::uint64_t>();
  const std::uint64_t generations = in.take<std::uint32_t>();
  record.nonce = in.field<std::uint8_t>();
  record.generators = in.field<std::uint64_t>();
  for (Reader digests{in.raw(generations * sizeof(Digest))}; !digests.rest.empty();) {
    record.digests.push_back(digests.take<Digest>());
  }
  record.public_values = in.field<std::uint64_t>();
}

// Names end up in messages, so they may not hold control characters.
bool is_plain_name(const std::string& name) {
  return name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") == std::string::npos;
}

}  // namespace

Digest compute_id(const ManifestRecord& record) { return crypto::sha256(write_identified_part(record).bytes); }

Bytes write_manifest(const ManifestRecord& record) {
  Writer out = write_identified_part(record);
  out.raw(record.id);
  out.field<std::uint64_t>(record.encoder_values);
  out.number<std::uint8_t>(record.signature ? 1 : 0);
  if (record.signature) {
    out.raw(record.signature->signer);
    out.raw(record.signature->signature);
  }
  return std::move(out.bytes);
}

void check_manifest_magic(ByteView bytes) {
  const ByteView start = bytes.first(std::min(bytes.size(), kMagic.size()));
  if (start.empty()) throw ManifestError("the manifest is empty");
  if (std::equal(start.begin(), start.end(), kMagic.begin())) return;
  if (!std::ranges::search(start, kPacketMagic).empty()) throw ManifestError("this is a packet file, not a manifest");
  if (!std::ranges::search(start, std::span(kMagic).subspan(1, 3)).empty()) {
    throw ManifestError("the manifest was altered as if it were text: copy it again in binary mode");
  }
  throw ManifestError("this is not a hashweave manifest");
}

ManifestRecord read_manifest(ByteView bytes) {
  check_manifest_magic(bytes);
  Reader in{bytes};
  ManifestRecord record;
  read_identified_part(in, record);
  const Digest actual_id = crypto::sha256(bytes.first(bytes.size() - in.rest.size()));
  record.id = in.take<Digest>();
  if (record.id != actual_id) throw ManifestError("the manifest is damaged: its content does not match its id");
  if (record.id != compute_id(record)) throw ManifestError("the manifest is not in its canonical form");

  record.encoder_values = in.field<std::uint64_t>();
  const auto signatures = in.take<std::uint8_t>();
  if (signatures == 1) record.signature = {in.take<crypto::Key>(), in.take<crypto::Signature>()};
  if (signatures > 1 || !in.rest.empty()) throw ManifestError("the manifest has stray bytes at its end");

  if (!is_plain_name(record.scheme) || !is_plain_name(record.group)) {
    throw ManifestError("the manifest's scheme or group has no valid name");
  }
  record.layout.check_limits();
  if (record.digests.size() != record.layout.generations()) {
    throw ManifestError("the manifest's generation count does not fit its file length");
  }
  return record;
}

}  // namespace hashweave
