// What a scheme lets a publisher choose, and how it checks those choices in a manifest and in a key.
#pragma once

#include "format/coding_ring.hpp"
#include "format/key_format.hpp"
#include "format/manifest_format.hpp"
#include "hashweave/manifest.hpp"

namespace hashweave {

/// What a record's parameters come to, once checked.
struct Setting {
  std::optional<Group> group;
  std::shared_ptr<const CodingRing> ring;

  /// For a scheme with group_parameters().
  [[nodiscard]] const Group& required_group() const {
    return group.value();  // NOLINT(bugprone-unchecked-optional-access)
  }
};

/// Every call throws InputError, or WeakGroupError, for what does not fit the scheme that the record names.
class Parameters {
 public:
  virtual ~Parameters() = default;

  /// Completes a record that has its scheme, its blocks and its symbols.
  virtual Setting choose(const PublishOptions& options, ManifestRecord& record) const = 0;
  [[nodiscard]] virtual Setting read(const ManifestRecord& record, AllowWeak allow_weak) const = 0;

  /// Adds what a key needs beyond its seed. By default it needs nothing.
  virtual void complete_key(const KeyOptions& options, KeyRecord& key) const;
  virtual void check_key(const KeyRecord& key) const;
  /// Adds to the record what depends on the key.
  virtual void use_key(const KeyRecord& /*key*/, const PublishOptions& /*options*/, ManifestRecord& /*record*/) const {}

 protected:
  static void refuse_option(const std::string& scheme, const char* option, bool given);
  static void require_own_group(const ManifestRecord& record, bool fits);
};

/// For coding modulo the order of a group that the publisher chooses.
std::shared_ptr<const Parameters> group_parameters();
/// For coding modulo an order that the scheme fixes.
std::shared_ptr<const Parameters> fixed_order_parameters(Natural order);
/// For coding over the integers, with checks modulo the N of the publisher's key.
std::shared_ptr<const Parameters> rsa_parameters(std::size_t max_symbol_bytes = kMaxSymbolBytes);

}  // namespace hashweave
