#pragma once

#include <string>

#include "hashweave/array.hpp"

namespace hashweave {

inline constexpr const char* kDefaultGroup = "ristretto255";
/// The name of every group made by Group::modp(), unless it is a named one.
inline constexpr const char* kCustomGroup = "modp";

/// Whether to accept a group below 112-bit security: a modulus under 2048 bits or an order under 224.
enum class AllowWeak : bool { kNo, kYes };

/// A group of prime order whose elements are numbers below the prime `modulus()`: residues or, in ristretto255, the
/// encodings of RFC 9496, read little-endian.
class Group {
 public:
  /// "ristretto255", "modp3072", "modp2048", or the weak "modp1024".
  explicit Group(const std::string& name = kDefaultGroup, AllowWeak allow_weak = AllowWeak::kNo);
  /// Checks the sizes, that both numbers are prime, and that `order` divides `modulus` - 1.
  static Group modp(const Natural& modulus, const Natural& order, AllowWeak allow_weak = AllowWeak::kNo);

  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] bool is_curve() const;
  [[nodiscard]] const Natural& modulus() const;
  [[nodiscard]] const Natural& order() const;
  /// GF(order), whose elements are the exponents.
  [[nodiscard]] GF field(Device device = {}) const;
  /// GF(modulus), in which the group's elements lie.
  [[nodiscard]] GF ambient_field(Device device = {}) const;

  /// Generators `first` to `first + count - 1`, derived from a public seed so that nobody knows a relation.
  [[nodiscard]] std::vector<Natural> derive_generators(std::size_t first, std::size_t count, Device device = {}) const;
  /// The same as derive_generators(0, count), but a named modular group ships its first 512.
  [[nodiscard]] std::vector<Natural> generators(std::size_t count, Device device = {}) const;

  bool operator==(const Group& other) const { return modulus() == other.modulus() && order() == other.order(); }

 private:
  friend struct GroupAccess;
  struct Parameters;
  explicit Group(std::shared_ptr<const Parameters> parameters) : parameters_(std::move(parameters)) {}

  std::shared_ptr<const Parameters> parameters_;
};

}  // namespace hashweave
