// The parameters of the schemes that code over the integers. A manifest's public key starts with a byte for the depth.
#include "hashweave/error.hpp"
#include "schemes/parameters.hpp"

namespace hashweave {
namespace {

constexpr unsigned kDefaultModulusBits = 3072;
constexpr const char* kRsaGroup = "rsa";
constexpr unsigned kMinModulusBits = 256;
constexpr unsigned kMinSafeModulusBits = 2048;
constexpr std::size_t kDefaultSymbolBytes = 32;
constexpr unsigned kDefaultDepth = 8;
constexpr std::size_t kMaxIntegerPacketBytes = std::size_t{1} << 26;
constexpr std::size_t kMaxIntegerGenerationBytes = std::size_t{1} << 32;

void check_modulus_bits(unsigned bits, AllowWeak allow_weak) {
  if (bits < kMinModulusBits || bits > kMaxModulusBits || bits % 16 != 0) {
    throw InputError("modulus_bits must be a multiple of 16 from " + std::to_string(kMinModulusBits) + " to " +
                     std::to_string(kMaxModulusBits) + ", not " + std::to_string(bits));
  }
  if (bits >= kMinSafeModulusBits || allow_weak == AllowWeak::kYes) return;
  throw WeakGroupError("a modulus of " + std::to_string(bits) + " bits is too weak, where " +
                       std::to_string(kMinSafeModulusBits) + " are needed; allow_weak accepts it for experiments");
}

class RsaParameters final : public Parameters {
 public:
  explicit RsaParameters(std::size_t max_symbol_bytes) : max_symbol_bytes_(max_symbol_bytes) {}

  Setting choose(const PublishOptions& options, ManifestRecord& record) const override {
    refuse_option(record.scheme, "a group", options.group.has_value());
    const unsigned depth = options.depth.value_or(kDefaultDepth);
    record.group = kRsaGroup;
    record.public_key = {static_cast<std::uint8_t>(depth)};
    record.layout.symbol_bytes = options.symbol_bytes.value_or(kDefaultSymbolBytes);
    return setting_for(record.layout, depth);
  }

  [[nodiscard]] Setting read(const ManifestRecord& record, AllowWeak allow_weak) const override {
    require_own_group(record, record.group == kRsaGroup && record.order == 0 && !record.public_key.empty());
    check_modulus_bits(record.modulus.bits(), allow_weak);
    if (record.modulus.words()[0] % 2 == 0) throw ManifestError("the manifest's modulus is even");
    return setting_for(record.layout, record.public_key.front());
  }

  void complete_key(const KeyOptions& options, KeyRecord& key) const override {
    const unsigned bits = options.modulus_bits.value_or(kDefaultModulusBits);
    check_modulus_bits(bits, options.allow_weak);
    key.factors = secret::Factors::generate(bits);
  }

  void check_key(const KeyRecord& key) const override {
    if (key.factors.p.empty() || key.factors.q.empty())
      throw InputError("the key lacks the primes that " + key.scheme + " needs");
    check_modulus_bits(key.factors.modulus().bits(), AllowWeak::kYes);
    if (!key.factors.are_fit()) throw InputError("the key's primes must be distinct safe primes, and 7 mod 8");
  }

  void use_key(const KeyRecord& key, const PublishOptions& options, ManifestRecord& record) const override {
    record.modulus = key.factors.modulus();
    const unsigned bits = record.modulus.bits();
    if (options.modulus_bits.value_or(bits) != bits)
      throw InputError("modulus_bits differs from the key's, which is " + std::to_string(bits));
    check_modulus_bits(bits, options.allow_weak);
  }

 private:
  // Every number is held at the width of its bound, so that is what the limits count.
  [[nodiscard]] Setting setting_for(const Layout& layout, unsigned depth) const {
    check_range("symbol_bytes", layout.symbol_bytes, max_symbol_bytes_);
    layout.check_limits();
    check_range("depth", depth, kMaxDepth);
    const auto ring = std::make_shared<BoundedIntegers>(layout.blocks, depth, 8 * layout.symbol_bytes);
    const std::size_t packet_bytes =
        layout.blocks * ring->coefficient_limit().bytes().size() + layout.symbols * ring->symbol_limit().bytes().size();
    check_range("the bytes in the longest packet", packet_bytes, kMaxIntegerPacketBytes);
    check_range("the bytes in a generation of the longest packets", layout.blocks * packet_bytes,
                kMaxIntegerGenerationBytes);
    return {std::nullopt, ring};
  }

  std::size_t max_symbol_bytes_;
};

}  // namespace

std::shared_ptr<const Parameters> rsa_parameters(std::size_t max_symbol_bytes) {
  return std::make_shared<RsaParameters>(max_symbol_bytes);
}

}  // namespace hashweave
