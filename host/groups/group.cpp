#include "hashweave/group.hpp"

#include <numeric>

#include "base/crypto.hpp"
#include "base/gmp.hpp"
#include "base/packing.hpp"
#include "base/threads.hpp"
#include "groups/membership.hpp"
#include "groups/named_groups.hpp"
#include "hashweave/error.hpp"

namespace hashweave {

struct Group::Parameters {
  std::string name;
  Natural order, modulus;
  Bytes seed;
  std::string_view shipped_generators;

  void derive(std::size_t first, const Matrices& generators, Backend& backend) const;
};

namespace {

constexpr unsigned kMinModulusBits = 2048;
constexpr unsigned kMinOrderBits = 224;
constexpr const char* kNamedSeed = "hashweave";
constexpr const char* kCurveName = "ristretto255";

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

void derive_points(std::size_t first, const Matrices& points, Backend& backend) {
  const OwnedMatrices uniform = OwnedMatrices::on_host(points, 512);
  parallel_for(uniform.count, 1000, [&](std::size_t i) {
    crypto::shake256(crypto::frame({"hashweave/v1/g", kNamedSeed, kCurveName, static_cast<std::uint32_t>(first + i)}),
                     bytes_of(uniform.row(i, 0)));
  });
  backend.map_to_curve(uniform, points);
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

// Each comes from the first attempt that gives neither 0 nor 1.
void Group::Parameters::derive(std::size_t first, const Matrices& generators, Backend& backend) const {
  if (generators.count == 0) return;
  if (name == kCurveName) return derive_points(first, generators, backend);
  const mpz_class p = to_mpz(modulus);
  const Natural cofactor = to_natural((p - 1) / to_mpz(order));
  std::vector<std::size_t> missing(generators.count);
  std::iota(missing.begin(), missing.end(), 0);
  for (std::uint32_t attempt = 0; !missing.empty(); ++attempt) {
    const OwnedMatrices hashed = OwnedMatrices::on_host({1, 1, missing.size()}, modulus.bits());
    for (std::size_t i = 0; i < missing.size(); ++i) {
      const auto number = static_cast<std::uint32_t>(first + missing[i]);
      const Bytes stream = crypto::hash_to_number(
          crypto::frame({"hashweave/v1/g", ByteView(seed), modulus.bits(), number, attempt}), modulus.bytes().size());
      store(to_mpz(Natural::from_bytes(stream)) % p, hashed.element(0, 0, i));
    }
    const OwnedMatrices powers = raise_all(backend, modulus, hashed, cofactor);
    for (std::size_t i = 0; i < missing.size(); ++i) std::ranges::copy(powers.row(i, 0), generators.at(missing[i]));
    std::erase_if(missing, [&](std::size_t i) { return bit_length(generators.row(i, 0)) > 1; });
  }
}

namespace {

OwnedMatrices room_for_generators(const Group& group, std::size_t first, std::size_t count) {
  if (first > UINT32_MAX || count > UINT32_MAX - first) throw InputError("generators are numbered below 2^32");
  return OwnedMatrices::on_host({1, 1, count}, group.modulus().bits());
}

}  // namespace

std::vector<Natural> Group::derive_generators(std::size_t first, std::size_t count, Device device) const {
  const OwnedMatrices row = room_for_generators(*this, first, count);
  parameters_->derive(first, row.one_by_one(), device.backend());
  return to_naturals(row);
}

std::vector<Natural> Group::generators(std::size_t count, Device device) const {
  const OwnedMatrices row = room_for_generators(*this, 0, count);
  write_generators(*this, 0, row, device.backend());
  return to_naturals(row);
}

struct GroupAccess {
  static const auto& parameters(const Group& group) { return *group.parameters_; }
};

void write_generators(const Group& group, std::size_t first, const Matrices& row, Backend& backend) {
  const auto& parameters = GroupAccess::parameters(group);
  std::string_view shipped = parameters.shipped_generators;
  for (std::size_t skipped = 0; skipped < first && !shipped.empty(); ++skipped)
    shipped.remove_prefix(shipped.find('\n') + 1);
  std::size_t done = 0;
  for (; done < row.columns && !shipped.empty(); ++done) store(to_mpz(take_line(shipped)), row.element(0, 0, done));
  parameters.derive(first + done, row.column_range(done, row.columns - done).one_by_one(), backend);
}

// Each residue is raised to the order by itself. One random combination would not do: minus a member passes half the
// time.
std::optional<std::size_t> first_outside(const Group& group, const Matrices& numbers, Backend& backend) {
  if (const auto position = first_not_below(numbers.all_words(), group.modulus())) return position;
  if (numbers.elements() == 0) return std::nullopt;
  if (group.is_curve()) return backend.first_invalid_point(numbers.one_by_one());
  const OwnedMatrices powers = raise_all(backend, group.modulus(), numbers, group.order());
  for (std::size_t i = 0; i < powers.count; ++i) {
    if (bit_length(powers.row(i, 0)) != 1) return i;
  }
  return std::nullopt;
}

}  // namespace hashweave
