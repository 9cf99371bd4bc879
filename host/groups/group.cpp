#include "hashweave/group.hpp"

#include <numeric>

#include "base/crypto.hpp"
#include "base/gmp.hpp"
#include "base/packing.hpp"
#include "base/threads.hpp"
#include "compute/serial_curve.hpp"
#include "groups/membership.hpp"
#include "groups/named_groups.hpp"
#include "hashweave/error.hpp"

namespace hashweave {

struct Group::Parameters {
  std::string name;
  Natural order, modulus;
  Bytes seed;
  std::string_view shipped_generators;
};

namespace {

constexpr unsigned kMinModulusBits = 2048;
constexpr unsigned kMinOrderBits = 224;
constexpr const char* kNamedSeed = "hashweave";
constexpr const char* kCurveName = "ristretto255";
constexpr const char* kCurveOrder = "0x1000000000000000000000000000000014def9dea2f79cd65812631a5cf5d3ed";

Natural take_line(std::string_view& lines) {
  const std::size_t end = lines.find('\n');
  Natural number = Natural::parse("0x" + std::string(lines.substr(0, end)));
  lines.remove_prefix(end + 1);
  return number;
}

void require_strength(const std::string& name, const Natural& modulus, const Natural& order, AllowWeak allow_weak) {
  if (allow_weak == AllowWeak::kYes || (modulus.bits() >= kMinModulusBits && order.bits() >= kMinOrderBits)) return;
  throw WeakGroupError("the group " + name + " is too weak, with a modulus of " + std::to_string(modulus.bits()) +
                       " bits and an order of " + std::to_string(order.bits()) + " where " +
                       std::to_string(kMinModulusBits) + " and " + std::to_string(kMinOrderBits) +
                       " are needed; allow_weak accepts it for experiments");
}

Natural derive_point(std::uint32_t number) {
  std::array<std::uint8_t, 64> uniform{};
  crypto::shake256(crypto::frame({"hashweave/v1/g", kNamedSeed, kCurveName, number}), uniform);
  return element_from_hash(uniform);
}

}  // namespace

Group::Group(const std::string& name, AllowWeak allow_weak) {
  if (name == kCurveName) {
    parameters_ = std::make_shared<Parameters>(
        Parameters{name, Natural::parse(kCurveOrder), GroupLaw(CurveAddition{}).bound(), {}, {}});
    return;
  }
  std::string names = kCurveName;
  for (auto [known, numbers] : named_groups()) {
    names += ", " + std::string(known);
    if (name != known) continue;
    Natural order = take_line(numbers);
    Natural modulus = take_line(numbers);
    require_strength(name, modulus, order, allow_weak);
    parameters_ = std::make_shared<Parameters>(Parameters{
        name, std::move(order), std::move(modulus), {kNamedSeed, kNamedSeed + std::strlen(kNamedSeed)}, numbers});
    return;
  }
  throw InputError("unknown group '" + name + "': the named groups are " + names);
}

Group Group::modp(const Natural& modulus, const Natural& order, AllowWeak allow_weak) {
  if (modulus.bits() > kMaxModulusBits) {
    throw InputError("a group's modulus may have up to " + std::to_string(kMaxModulusBits) + " bits, not " +
                     std::to_string(modulus.bits()));
  }
  for (const NamedGroup& named : named_groups()) {
    const Group group(std::string(named.name), AllowWeak::kYes);
    if (group.modulus() == modulus && group.order() == order) return Group(group.name(), allow_weak);
  }
  if (order.bits() < 2 || to_mpz(modulus) <= to_mpz(order) || to_mpz(modulus) % to_mpz(order) != 1) {
    throw InputError("a group's order must be a prime that divides its modulus minus 1");
  }
  require_strength(kCustomGroup, modulus, order, allow_weak);
  if (!crypto::is_prime(order.bytes())) throw InputError("the group's order is not prime");
  if (!crypto::is_prime(modulus.bytes())) throw InputError("the group's modulus is not prime");
  const Digest seed = crypto::sha256(crypto::frame({"hashweave/v1/group", modulus.bytes(), order.bytes()}));
  return Group(std::make_shared<Parameters>(Parameters{kCustomGroup, order, modulus, {seed.begin(), seed.end()}, {}}));
}

const std::string& Group::name() const { return parameters_->name; }
bool Group::is_curve() const { return name() == kCurveName; }
const Natural& Group::modulus() const { return parameters_->modulus; }
const Natural& Group::order() const { return parameters_->order; }
GF Group::field(Device device) const { return {GF::KnownPrime{}, order(), device}; }
GF Group::ambient_field(Device device) const { return {GF::KnownPrime{}, modulus(), device}; }

std::vector<Natural> Group::derive_generators(std::size_t first, std::size_t count, Device device) const {
  if (first > UINT32_MAX || count > UINT32_MAX - first) throw InputError("generators are numbered below 2^32");
  std::vector<Natural> generators(count);
  if (is_curve()) {
    parallel_for(count, 15'000, [&](std::size_t i) { generators[i] = derive_point(first + i); });
    return generators;
  }
  const mpz_class p = to_mpz(modulus());
  const Natural cofactor = to_natural((p - 1) / to_mpz(order()));
  std::vector<std::size_t> missing(count);
  std::iota(missing.begin(), missing.end(), 0);
  for (std::uint32_t attempt = 0; !missing.empty(); ++attempt) {
    const OwnedMatrices hashed = OwnedMatrices::on_host({1, 1, missing.size()}, modulus().bits());

    for (std::size_t i = 0; i < missing.size(); ++i) {
      const auto number = static_cast<std::uint32_t>(first + missing[i]);
      const Bytes stream = crypto::hash_to_number(
          crypto::frame({"hashweave/v1/g", ByteView(parameters_->seed), modulus().bits(), number, attempt}),
          modulus().bytes().size());
      store(to_mpz(Natural::from_bytes(stream)) % p, hashed.element(0, 0, i));
    }
    const std::vector<Natural> powers = to_naturals(raise_all(device.backend(), modulus(), hashed, cofactor));
    for (std::size_t i = 0; i < missing.size(); ++i) generators[missing[i]] = powers[i];
    std::erase_if(missing, [&](std::size_t i) { return generators[i].bits() > 1; });
  }
  return generators;
}

std::vector<Natural> Group::generators(std::size_t count, Device device) const {
  std::vector<Natural> generators;
  std::string_view shipped = parameters_->shipped_generators;
  while (generators.size() < count && !shipped.empty()) generators.push_back(take_line(shipped));
  const std::vector<Natural> derived = derive_generators(generators.size(), count - generators.size(), device);
  generators.insert(generators.end(), derived.begin(), derived.end());
  return generators;
}

// Each residue is raised to the order by itself. One random combination would not do: minus a member passes half the
// time.
std::optional<std::size_t> first_outside(const Group& group, const Matrices& numbers, Backend& backend) {
  if (const auto position = first_not_below(numbers.all_words(), group.modulus())) return position;
  const bool curve = group.is_curve();
  const OwnedMatrices powers = raise_all(backend, law_of(group), numbers, curve ? 1 : group.order());
  for (std::size_t i = 0; i < powers.count; ++i) {
    const std::span<const Word> power = powers.row(i, 0);
    if (curve ? !std::ranges::equal(power, numbers.one_by_one().row(i, 0)) : bit_length(power) != 1) return i;
  }
  return std::nullopt;
}

}  // namespace hashweave
