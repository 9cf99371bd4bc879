#include <numeric>

#include "coding/manifest_state.hpp"
#include "hashweave/error.hpp"
#include "schemes/batch.hpp"

namespace hashweave {
namespace {

Bytes signed_message(const Digest& id) { return crypto::frame({"hashweave/v1/manifest", ByteView(id)}); }

void check_trust(const ManifestRecord& record, const Trust& trust) {
  if (trust.id && record.id != *trust.id) {
    throw ManifestError("the manifest's id is " + crypto::hex(record.id) + ", not the pinned " +
                        crypto::hex(*trust.id));
  }
  const auto& signature = record.signature;
  if (signature && !crypto::signature_valid(signature->signer, signed_message(record.id), signature->signature)) {
    throw ManifestError("the manifest's signature is not valid");
  }
  if (trust.signer && !signature) throw ManifestError("the manifest is not signed, but a signer was pinned");
  if (trust.signer && signature && signature->signer != *trust.signer) {
    throw ManifestError("the manifest is signed by " + crypto::hex(signature->signer) + ", not by the pinned " +
                        crypto::hex(*trust.signer));
  }
}

Group group_of(const ManifestRecord& record, AllowWeak allow_weak) {
  const bool custom = record.group == kCustomGroup;
  Group group = custom ? Group::modp(record.modulus, record.order, allow_weak) : Group(record.group, allow_weak);
  if (group.name() != record.group || (!custom && (record.modulus != 0 || record.order != 0))) {
    throw ManifestError("the manifest gives a named group by its numbers");
  }
  if (record.layout.symbol_bytes != symbol_bytes_in(group))
    throw ManifestError("the manifest's symbol size does not fit its group");
  return group;
}

}  // namespace

std::size_t symbol_bytes_in(const Group& group) {
  if (group.order().bits() <= kWeightBits) {
    throw InputError("coding needs a group whose order has over " + std::to_string(kWeightBits) + " bits, not " +
                     std::to_string(group.order().bits()));
  }
  return (group.order().bits() - 1) / 8;
}

Manifest::State::State(ManifestRecord its_record, Group its_group)
    : record(std::move(its_record)),
      group(std::move(its_group)),
      codec(record.id, layout, group.order()),
      verifier(find_scheme(record.scheme).verifier(group, record)) {}

Manifest Manifest::from_bytes(ByteView bytes, const Trust& trust) {
  try {
    ManifestRecord record = read_manifest(bytes);
    check_trust(record, trust);
    Group group = group_of(record, trust.allow_weak);
    return Manifest(std::make_shared<State>(std::move(record), std::move(group)));
  } catch (const ManifestError&) {
    throw;
  } catch (const WeakGroupError&) {
    throw;
  } catch (const InputError& error) {
    throw ManifestError(std::string("the manifest cannot be used: ") + error.what());
  }
}

Manifest Manifest::load(const Source& source, const Trust& trust) {
  // The magic is checked first, so that a large file of another kind is refused at once.
  Bytes bytes;
  for (std::size_t wanted = kManifestMagicBytes;; wanted = 4 * bytes.size()) {
    const std::size_t held = bytes.size();
    bytes.resize(held + wanted);
    bytes.resize(held + source.read(held, std::span(bytes).subspan(held)));
    check_manifest_magic(bytes);
    if (bytes.size() < held + wanted) return from_bytes(bytes, trust);
  }
}

Manifest Manifest::load(const std::filesystem::path& path, const Trust& trust) {
  return load(Source::file(path), trust);
}

Bytes Manifest::to_bytes() const { return write_manifest(state_->record); }

void Manifest::save(const std::filesystem::path& path) const {
  const Output output = Output::file(path);
  output.append(to_bytes());
  output.commit();
}

Manifest Manifest::sign(const SigningKey& secret) const {
  ManifestRecord record = state_->record;
  record.signature = {crypto::public_key(secret), crypto::sign(secret, signed_message(record.id))};
  return Manifest(std::make_shared<State>(std::move(record), group()));
}

std::optional<SigningKey> Manifest::signer() const {
  const auto& signature = state_->record.signature;
  return signature ? std::optional(signature->signer) : std::nullopt;
}

void Manifest::validate(Device device) const {
  std::vector<std::size_t> all(generations());
  std::iota(all.begin(), all.end(), 0);
  state_->verifier->validate(device, all);
}

const Digest& Manifest::id() const { return state_->record.id; }
std::string Manifest::scheme() const { return state_->record.scheme; }
const Group& Manifest::group() const { return state_->group; }
std::uint64_t Manifest::size() const { return state_->layout.size; }
std::size_t Manifest::generations() const { return state_->layout.generations(); }
std::size_t Manifest::blocks() const { return state_->layout.blocks; }
std::size_t Manifest::symbols() const { return state_->layout.symbols; }
std::size_t Manifest::symbol_bytes() const { return state_->layout.symbol_bytes; }

std::size_t Manifest::blocks_in(std::size_t generation) const {
  state_->layout.check_generations(generation, generation + 1);
  return state_->layout.blocks_in(generation);
}

}  // namespace hashweave
