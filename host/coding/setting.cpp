#include "coding/setting.hpp"

#include "hashweave/error.hpp"

namespace hashweave {
namespace {

constexpr const char* kRsaGroup = "rsa";
constexpr unsigned kMinModulusBits = 256;
constexpr unsigned kMinSafeModulusBits = 2048;
constexpr std::size_t kDefaultSymbolBytes = 32;
constexpr unsigned kDefaultDepth = 8;
constexpr std::size_t kMaxIntegerPacketBytes = std::size_t{1} << 26;
constexpr std::size_t kMaxIntegerGenerationBytes = std::size_t{1} << 32;
constexpr std::size_t kNonceBytes = 32;

// The most bytes that are always below the order.
std::size_t symbol_bytes_below(const Natural& order) {
  if (order.bits() <= CodingRing::kFieldWeightBits) {
    throw InputError("coding needs a group whose order has over " + std::to_string(CodingRing::kFieldWeightBits) +
                     " bits, not " + std::to_string(order.bits()));
  }
  return (order.bits() - 1) / 8;
}

// Every number is held at the width of its bound, so that is what the limits count.
Setting over_integers(const Scheme& scheme, const Layout& layout, unsigned depth) {
  check_range("symbol_bytes", layout.symbol_bytes, scheme.max_symbol_bytes);
  layout.check_limits();
  check_range("depth", depth, kMaxDepth);
  const CodingRing ring = CodingRing::integers(layout.blocks, depth, 8 * layout.symbol_bytes);
  const std::size_t packet_bytes =
      layout.blocks * ring.coefficient_limit().bytes().size() + layout.symbols * ring.symbol_limit().bytes().size();
  check_range("the bytes in the longest packet", packet_bytes, kMaxIntegerPacketBytes);
  check_range("the bytes in a generation of the longest packets", layout.blocks * packet_bytes,
              kMaxIntegerGenerationBytes);
  return {std::nullopt, ring};
}

Group group_of(const ManifestRecord& record, AllowWeak allow_weak) {
  const bool custom = record.group == kCustomGroup;
  Group group = custom ? Group::modp(record.modulus, record.order, allow_weak) : Group(record.group, allow_weak);
  if (group.name() != record.group || (!custom && (record.modulus != 0 || record.order != 0)))
    throw ManifestError("the manifest gives a named group by its numbers");
  return group;
}

}  // namespace

void check_modulus_bits(unsigned bits, AllowWeak allow_weak) {
  if (bits < kMinModulusBits || bits > kMaxModulusBits || bits % 16 != 0) {
    throw InputError("modulus_bits must be a multiple of 16 from " + std::to_string(kMinModulusBits) + " to " +
                     std::to_string(kMaxModulusBits) + ", not " + std::to_string(bits));
  }
  if (bits >= kMinSafeModulusBits || allow_weak == AllowWeak::kYes) return;
  throw WeakGroupError("a modulus of " + std::to_string(bits) + " bits is too weak, where " +
                       std::to_string(kMinSafeModulusBits) + " are needed; allow_weak accepts it for experiments");
}

Setting choose_setting(const Scheme& scheme, const PublishOptions& options, ManifestRecord& record) {
  const auto only_for = [&](Algebra algebra, const char* option, bool given) {
    if (given && scheme.algebra != algebra)
      throw InputError(std::string(option) + " does not apply to the scheme " + scheme.name);
  };
  only_for(Algebra::kGroup, "a group", options.group.has_value());
  only_for(Algebra::kRsa, "symbol_bytes", options.symbol_bytes.has_value());
  only_for(Algebra::kRsa, "depth", options.depth.has_value());
  only_for(Algebra::kRsa, "modulus_bits", options.modulus_bits.has_value());

  record.scheme = scheme.name;
  record.generator_mode = scheme.mode;
  if (scheme.mode == GeneratorMode::kKeyed) {
    record.nonce.resize(kNonceBytes);
    crypto::fill_random(record.nonce);
  }
  Layout& layout = record.layout;
  layout.blocks = options.blocks;
  layout.symbols = options.symbols.value_or(kDefaultSymbols);
  if (scheme.algebra == Algebra::kRsa) {
    const unsigned depth = options.depth.value_or(kDefaultDepth);
    record.group = kRsaGroup;
    record.public_key = {static_cast<std::uint8_t>(depth)};
    layout.symbol_bytes = options.symbol_bytes.value_or(kDefaultSymbolBytes);
    return over_integers(scheme, layout, depth);
  }
  std::optional<Group> group;
  if (scheme.algebra == Algebra::kOwn) {
    record.order = scheme.own_order;
  } else {
    group = options.group ? *options.group : Group();
    record.group = group->name();
    if (record.group == kCustomGroup)
      std::tie(record.modulus, record.order) = std::pair(group->modulus(), group->order());
  }
  const Natural& order = group ? group->order() : scheme.own_order;
  layout.symbol_bytes = symbol_bytes_below(order);
  layout.check_limits();
  return {group, CodingRing::field(order)};
}

Setting read_setting(const Scheme& scheme, const ManifestRecord& record, AllowWeak allow_weak) {
  const bool keyed = scheme.mode == GeneratorMode::kKeyed;
  if (record.generator_mode != scheme.mode) {
    throw ManifestError(
        keyed ? "the manifest claims seeded generators, but " + scheme.name + " has a key"
              : "the manifest brings its own generators, but those of kfm must come from the group's seed");
  }
  require_entries(record.nonce, keyed ? kNonceBytes : 0, 1, "nonce");
  const auto require_own_group = [&](bool fits) {
    if (!fits) throw ManifestError("the manifest's group is not that of " + scheme.name);
  };
  if (scheme.algebra == Algebra::kRsa) {
    require_own_group(record.group == kRsaGroup && record.order == 0 && !record.public_key.empty());
    check_modulus_bits(record.modulus.bits(), allow_weak);
    if (record.modulus.words()[0] % 2 == 0) throw ManifestError("the manifest's modulus is even");
    return over_integers(scheme, record.layout, record.public_key.front());
  }
  std::optional<Group> group;
  if (scheme.algebra == Algebra::kOwn) {
    require_own_group(record.group.empty() && record.modulus == 0 && record.order == scheme.own_order);
  } else {
    group = group_of(record, allow_weak);
  }
  const Natural& order = group ? group->order() : scheme.own_order;
  if (record.layout.symbol_bytes != symbol_bytes_below(order))
    throw ManifestError("the manifest's symbol size does not fit its group");
  return {group, CodingRing::field(order)};
}

}  // namespace hashweave
