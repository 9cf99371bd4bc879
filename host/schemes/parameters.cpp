#include "schemes/parameters.hpp"

#include "hashweave/error.hpp"

namespace hashweave {
namespace {

// The most bytes that are always below the order.
std::size_t symbol_bytes_below(const Natural& order) {
  if (order.bits() <= PrimeField::kWeightBits) {
    throw InputError("coding needs a group whose order has over " + std::to_string(PrimeField::kWeightBits) +
                     " bits, not " + std::to_string(order.bits()));
  }
  return (order.bits() - 1) / 8;
}

Group group_of(const ManifestRecord& record, AllowWeak allow_weak) {
  const bool custom = record.group == kCustomGroup;
  Group group = custom ? Group::modp(record.modulus, record.order, allow_weak) : Group(record.group, allow_weak);
  if (group.name() != record.group || (!custom && (record.modulus != 0 || record.order != 0)))
    throw ManifestError("the manifest gives a named group by its numbers");
  return group;
}

class FieldParameters : public Parameters {
 protected:
  static void refuse_integer_options(const PublishOptions& options, const std::string& scheme) {
    refuse_option(scheme, "symbol_bytes", options.symbol_bytes.has_value());
    refuse_option(scheme, "depth", options.depth.has_value());
    refuse_option(scheme, "modulus_bits", options.modulus_bits.has_value());
  }

  static std::shared_ptr<const CodingRing> choose_field(const Natural& order, Layout& layout) {
    layout.symbol_bytes = symbol_bytes_below(order);
    layout.check_limits();
    return std::make_shared<PrimeField>(order);
  }

  static std::shared_ptr<const CodingRing> read_field(const Natural& order, const Layout& layout) {
    if (layout.symbol_bytes != symbol_bytes_below(order))
      throw ManifestError("the manifest's symbol size does not fit its group");
    return std::make_shared<PrimeField>(order);
  }
};

class GroupParameters final : public FieldParameters {
 public:
  Setting choose(const PublishOptions& options, ManifestRecord& record) const override {
    refuse_integer_options(options, record.scheme);
    const Group group = options.group ? *options.group : Group();
    record.group = group.name();
    if (record.group == kCustomGroup)
      std::tie(record.modulus, record.order) = std::pair(group.modulus(), group.order());
    return {group, choose_field(group.order(), record.layout)};
  }

  [[nodiscard]] Setting read(const ManifestRecord& record, AllowWeak allow_weak) const override {
    const Group group = group_of(record, allow_weak);
    return {group, read_field(group.order(), record.layout)};
  }
};

class FixedOrderParameters final : public FieldParameters {
 public:
  explicit FixedOrderParameters(Natural order) : order_(std::move(order)) {}

  Setting choose(const PublishOptions& options, ManifestRecord& record) const override {
    refuse_option(record.scheme, "a group", options.group.has_value());
    refuse_integer_options(options, record.scheme);
    record.order = order_;
    return {std::nullopt, choose_field(order_, record.layout)};
  }

  [[nodiscard]] Setting read(const ManifestRecord& record, AllowWeak /*allow_weak*/) const override {
    require_own_group(record, record.group.empty() && record.modulus == 0 && record.order == order_);
    return {std::nullopt, read_field(order_, record.layout)};
  }

 private:
  Natural order_;
};

}  // namespace

void Parameters::complete_key(const KeyOptions& options, KeyRecord& key) const {
  refuse_option(key.scheme, "modulus_bits", options.modulus_bits.has_value());
}

void Parameters::check_key(const KeyRecord& key) const {
  if (!key.factors.p.empty() || !key.factors.q.empty())
    throw InputError("the key holds primes, which " + key.scheme + " does not use");
}

void Parameters::refuse_option(const std::string& scheme, const char* option, bool given) {
  if (given) throw InputError(std::string(option) + " does not apply to the scheme " + scheme);
}

void Parameters::require_own_group(const ManifestRecord& record, bool fits) {
  if (!fits) throw ManifestError("the manifest's group is not that of " + record.scheme);
}

std::shared_ptr<const Parameters> group_parameters() { return std::make_shared<GroupParameters>(); }

std::shared_ptr<const Parameters> fixed_order_parameters(Natural order) {
  return std::make_shared<FixedOrderParameters>(std::move(order));
}

}  // namespace hashweave
