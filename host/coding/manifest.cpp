#include <numeric>

#include "coding/manifest_state.hpp"
#include "hashweave/error.hpp"

namespace hashweave {
namespace {

SecretBytes signed_message(const Digest& id) { return crypto::frame({"hashweave/v1/manifest", ByteView(id)}); }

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

template <class Read>
auto blaming_the_manifest(const Read& read) {
  try {
    return read();
  } catch (const ManifestError&) {
    throw;
  } catch (const WeakGroupError&) {
    throw;
  } catch (const InputError& error) {
    throw ManifestError(std::string("the manifest cannot be used: ") + error.what());
  }
}

template <class Change>
Manifest changed_copy(const Manifest::State& state, const Change& change) {
  ManifestRecord record = state.record;
  change(record);
  return Manifest(std::make_shared<Manifest::State>(state.scheme, std::move(record), state.setting));
}

}  // namespace

void sign_record(ManifestRecord& record, ByteView secret_seed) {
  record.signature = {crypto::public_key(secret_seed), crypto::sign(secret_seed, signed_message(record.id))};
}

Manifest::State::State(std::shared_ptr<const Scheme> its_scheme, ManifestRecord its_record, Setting its_setting)
    : scheme(std::move(its_scheme)),
      record(std::move(its_record)),
      setting(std::move(its_setting)),
      verifier(scheme->verifier(record, setting)),
      codec(record.id, layout, ring, verifier->signature_bytes()) {
  if (!record.block_signatures.empty())
    require_entries(record.block_signatures, layout.total_blocks(), verifier->signature_bytes(), "block signatures");
}

Manifest Manifest::from_bytes(ByteView bytes, const Trust& trust) {
  return blaming_the_manifest([&] {
    ManifestRecord record = read_manifest(bytes);
    check_trust(record, trust);
    std::shared_ptr<const Scheme> scheme = find_scheme(record.scheme);
    Setting setting = scheme->read_setting(record, trust.allow_weak);
    return Manifest(std::make_shared<State>(std::move(scheme), std::move(record), std::move(setting)));
  });
}

// A large file of another kind, or an endless one, is refused without being read to its end.
Manifest Manifest::load(const Source& source, const Trust& trust) {
  Bytes bytes;
  for (std::size_t wanted = std::min<std::uint64_t>(source.size().value_or(SIZE_MAX - 1) + 1, kManifestStartBytes);;) {
    const std::size_t held = bytes.size();
    bytes.resize(held + wanted);
    bytes.resize(held + source.read(held, std::span(bytes).subspan(held)));
    if (bytes.size() < held + wanted) return from_bytes(bytes, trust);
    const std::uint64_t known = std::max<std::uint64_t>(source.size().value_or(0), bytes.size());
    if (known > blaming_the_manifest([&] { return max_manifest_bytes(bytes); }))
      throw ManifestError("the manifest is longer than its shape allows");
    wanted = known > bytes.size() ? known - bytes.size() + 1 : bytes.size();
  }
}

Manifest Manifest::join(std::span<const Manifest> pieces) {
  if (pieces.empty()) throw InputError("there are no manifests to join");
  const State& first = pieces.front().state();
  return changed_copy(first, [&](ManifestRecord& whole) {
    if (whole.generator_mode != GeneratorMode::kSeeded) throw InputError("only manifests of kfm can be joined");
    for (const Manifest& piece : pieces.subspan(1)) {
      const ManifestRecord& next = piece.state().record;
      if (next.scheme != whole.scheme || piece.group() != first.setting.group || piece.blocks() != whole.layout.blocks)
        throw InputError("the manifests to join differ in their scheme, group or shape");
      // Padding adds nothing to a hash, so a piece that fits one block of either length has the same hash in both.
      if (piece.symbols() != whole.layout.symbols &&
          piece.size() > std::min(next.layout.block_bytes(), whole.layout.block_bytes())) {
        throw InputError("the manifests to join differ in their shape: publish every piece with symbols=" +
                         std::to_string(whole.layout.symbols) + ", since the default is lower for a small one");
      }
      if (whole.layout.size % whole.layout.generation_bytes() != 0)
        throw InputError("each piece but the last must be a whole number of generations");
      whole.layout.size += next.layout.size;
      whole.layout.check_limits();
      whole.digests.insert(whole.digests.end(), next.digests.begin(), next.digests.end());
      whole.public_values.insert(whole.public_values.end(), next.public_values.begin(), next.public_values.end());
    }
    whole.id = compute_id(whole);
    whole.signature.reset();
  });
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
  return changed_copy(*state_, [&](ManifestRecord& record) { sign_record(record, secret); });
}

Manifest Manifest::sign(const Key& key) const {
  return changed_copy(*state_, [&](ManifestRecord& record) { sign_record(record, key.record().signing_seed()); });
}

Manifest Manifest::for_receivers() const {
  return changed_copy(*state_, [](ManifestRecord& record) {
    record.block_signatures = {};
    record.signatures_checksum.reset();
  });
}

std::optional<SigningKey> Manifest::signer() const {
  const auto& signature = state_->record.signature;
  return signature ? std::optional(signature->signer) : std::nullopt;
}

void Manifest::validate(Device device) const {
  const ManifestRecord& record = state_->record;
  if (record.signatures_checksum && record.signatures_checksum != crypto::sha256(record.block_signatures))
    throw ManifestError("the manifest's signatures of the blocks are damaged: they do not match their checksum");
  std::vector<std::size_t> all(generations());
  std::iota(all.begin(), all.end(), 0);
  state_->verifier->validate(device, all);
}

const Digest& Manifest::id() const { return state_->record.id; }
std::string Manifest::scheme() const { return state_->record.scheme; }
const std::optional<Group>& Manifest::group() const { return state_->setting.group; }
std::size_t Manifest::max_packet_bytes() const {
  const std::size_t widest_vector = state_->codec.row_layout().blocks * state_->ring.coefficient_limit().bytes().size();
  return state_->codec.packet_bytes(std::max(widest_vector, sizeof(std::uint64_t)));
}

std::size_t Manifest::signature_bytes() const { return state_->verifier->signature_bytes(); }
std::uint64_t Manifest::size() const { return state_->layout.size; }
std::size_t Manifest::generations() const { return state_->layout.generations(); }
std::size_t Manifest::blocks() const { return state_->layout.blocks; }
std::size_t Manifest::symbols() const { return state_->layout.symbols; }
std::size_t Manifest::symbol_bytes() const { return state_->layout.symbol_bytes; }

std::optional<unsigned> Manifest::modulus_bits() const {
  return depth() ? std::optional(state_->record.modulus.bits()) : std::nullopt;
}

std::optional<unsigned> Manifest::depth() const {
  const BoundedIntegers* const integers = state_->ring.integers();
  return integers != nullptr ? std::optional(integers->depth()) : std::nullopt;
}

std::size_t Manifest::public_key_bytes() const {
  return state_->record.public_key.size() + modulus_bits().value_or(0) / 8;
}

std::size_t Manifest::blocks_in(std::size_t generation) const {
  state_->layout.check_generations(generation, generation + 1);
  return state_->layout.blocks_in(generation);
}

}  // namespace hashweave
