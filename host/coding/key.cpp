#include "hashweave/key.hpp"

#include "base/paths.hpp"
#include "hashweave/error.hpp"
#include "schemes/scheme.hpp"

namespace hashweave {

Key Key::generate(const std::string& scheme, const KeyOptions& options) {
  KeyRecord record{scheme, SecretBytes(kKeySeedBytes), {}};
  crypto::fill_random(record.seed);
  find_scheme(scheme)->parameters->complete_key(options, record);
  return Key(std::make_shared<const KeyRecord>(std::move(record)));
}

Key Key::load(const Source& source) {
  SecretBytes bytes(kMaxKeyBytes);
  bytes.resize(source.read(0, bytes));
  KeyRecord record = read_key(bytes);
  find_scheme(record.scheme)->parameters->check_key(record);
  return Key(std::make_shared<const KeyRecord>(std::move(record)));
}

void Key::save(const std::filesystem::path& path) const {
  const SecretBytes bytes = write_key(*record_);
  Descriptor file;
  file.reset(checked_call(path, [&] { return open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600); }));
  try {
    for (ByteView rest = bytes; !rest.empty();)
      rest = rest.subspan(checked_call(path, [&] { return write(file.number(), rest.data(), rest.size()); }));
    checked_call(path, [&] { return fsync(file.number()); });
    sync_name(path, file);
  } catch (...) {
    unlink(path.c_str());
    throw;
  }
}

const std::string& Key::scheme() const { return record_->scheme; }

SigningKey Key::signer() const { return crypto::public_key(record_->signing_seed()); }

std::optional<unsigned> Key::modulus_bits() const {
  return record_->factors.p.empty() ? std::nullopt : std::optional(record_->factors.modulus().bits());
}

}  // namespace hashweave
