#include "hashweave/key.hpp"

#include "coding/setting.hpp"
#include "hashweave/error.hpp"
#include "system/paths.hpp"

namespace hashweave {

Key Key::generate(const std::string& scheme, const KeyOptions& options) {
  KeyRecord record{scheme, SecretBytes(kKeySeedBytes), {}};
  crypto::fill_random(record.seed);
  if (find_scheme(scheme)->algebra == Algebra::kRsa) {
    const unsigned bits = options.modulus_bits.value_or(kDefaultModulusBits);
    check_modulus_bits(bits, options.allow_weak);
    record.factors = secret::Factors::generate(bits);
  } else if (options.modulus_bits) {
    throw InputError("modulus_bits does not apply to the scheme " + scheme);
  }
  return Key(std::make_shared<const KeyRecord>(std::move(record)));
}

Key Key::load(const Source& source) {
  SecretBytes bytes(kMaxKeyBytes);
  bytes.resize(source.read(0, bytes));
  KeyRecord record = read_key(bytes);
  const auto& [p, q] = record.factors;
  if (find_scheme(record.scheme)->algebra == Algebra::kRsa) {
    if (p.empty() || q.empty()) throw InputError("the key lacks the primes that " + record.scheme + " needs");
    check_modulus_bits(record.factors.modulus().bits(), AllowWeak::kYes);
    if (!record.factors.are_fit()) throw InputError("the key's primes must be distinct safe primes, and 7 mod 8");
  } else if (!p.empty() || !q.empty()) {
    throw InputError("the key holds primes, which " + record.scheme + " does not use");
  }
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
