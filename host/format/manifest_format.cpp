#include "format/manifest_format.hpp"

#include "format/fields.hpp"

namespace hashweave {
namespace {

// The second version adds the checksum of the blocks' signatures. The id is always that of the first, so that a copy
// for receivers, which has neither, keeps it.
constexpr std::uint16_t kFirstVersion = 1;
constexpr std::uint16_t kVersionWithChecksum = 2;
constexpr const char* kKind = "manifest";

using Writer = FieldWriter<>;
using Reader = FieldReader<ManifestError>;

Writer write_identified_part(const ManifestRecord& record, std::uint16_t version = kFirstVersion) {
  Writer out;
  out.raw(kManifestMagic);
  out.number<std::uint16_t>(version);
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
  out.field<std::uint64_t>(record.public_key);
  for (const Digest& digest : record.digests) out.raw(digest);
  out.field<std::uint64_t>(record.public_values);
  return out;
}

void read_parameters(Reader& in, ManifestRecord& record) {
  record.scheme = in.field<std::uint8_t, std::string>();
  record.group = in.field<std::uint8_t, std::string>();
  record.modulus = Natural::from_bytes(in.field<std::uint16_t>());
  record.order = Natural::from_bytes(in.field<std::uint16_t>());
  record.generator_mode = in.take<GeneratorMode>();
  record.layout.blocks = in.take<std::uint32_t>();
  record.layout.symbols = in.take<std::uint32_t>();
  record.layout.symbol_bytes = in.take<std::uint16_t>();
  record.layout.size = in.take<std::uint64_t>();
}

void read_identified_part(Reader& in, ManifestRecord& record) {
  read_parameters(in, record);
  const std::uint64_t generations = in.take<std::uint32_t>();
  record.nonce = in.field<std::uint8_t>();
  record.public_key = in.field<std::uint64_t>();
  for (Reader digests{in.raw(generations * sizeof(Digest)), kKind}; !digests.rest.empty();) {
    record.digests.push_back(digests.take<Digest>());
  }
  record.public_values = in.field<std::uint64_t>();
}

}  // namespace

Digest compute_id(const ManifestRecord& record) { return crypto::sha256(write_identified_part(record).bytes); }

Bytes write_manifest(const ManifestRecord& record) {
  Writer out = write_identified_part(record, record.signatures_checksum ? kVersionWithChecksum : kFirstVersion);
  out.raw(record.id);
  out.field<std::uint64_t>(record.block_signatures);
  if (record.signatures_checksum) out.raw(*record.signatures_checksum);
  out.number<std::uint8_t>(record.signature ? 1 : 0);
  if (record.signature) {
    out.raw(record.signature->signer);
    out.raw(record.signature->signature);
  }
  return std::move(out.bytes);
}

// No scheme lists over 2 kB for a block, or for a symbol of a generation or of the key.
std::uint64_t max_manifest_bytes(const Layout& layout) {
  return kManifestStartBytes + 2048 * (layout.total_blocks() + (layout.generations() + 1) * layout.symbols);
}

std::uint64_t max_manifest_bytes(ByteView start) {
  Reader in{start, kKind};
  ManifestRecord record;
  in.start(kManifestMagic, kVersionWithChecksum);
  read_parameters(in, record);
  record.layout.check_limits();
  return max_manifest_bytes(record.layout);
}

ManifestRecord read_manifest(ByteView bytes) {
  Reader in{bytes, kKind};
  ManifestRecord record;
  const std::uint16_t version = in.start(kManifestMagic, kVersionWithChecksum);
  read_identified_part(in, record);
  const Bytes identified = write_identified_part(record).bytes;
  // Only a number with leading zeros is written otherwise than it was read.
  if (identified.size() != bytes.size() - in.rest.size())
    throw ManifestError("the manifest is not in its canonical form");
  record.id = in.take<Digest>();
  if (record.id != crypto::sha256(identified))
    throw ManifestError("the manifest is damaged: its content does not match its id");

  record.block_signatures = in.field<std::uint64_t>();
  if (version == kVersionWithChecksum) record.signatures_checksum = in.take<Digest>();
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
