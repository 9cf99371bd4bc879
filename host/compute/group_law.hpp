#pragma once

#include <variant>

#include "hashweave/natural.hpp"

namespace hashweave {

/// The addition of points on ristretto255.
///
/// A point is given by its encoding, read as a little-endian number below 2^255 - 19. A number that encodes nothing
/// stands for an unspecified point, so it is valid exactly if its first power equals it.
struct CurveAddition {};

inline constexpr const char* kCurveOrder = "0x1000000000000000000000000000000014def9dea2f79cd65812631a5cf5d3ed";

/// How the bases of powers are multiplied: modulo a number, or as points of the curve.
class GroupLaw {
 public:
  GroupLaw(Natural modulus) : kind_(std::move(modulus)) {}  // NOLINT(google-explicit-constructor)
  GroupLaw(CurveAddition curve)                             // NOLINT(google-explicit-constructor)
      : kind_(curve), field_(Natural::parse("0x7fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffed")) {}

  /// Returns modular(modulus) or on_curve(), whichever applies.
  template <class Modular, class OnCurve>
  auto match(const Modular& modular, const OnCurve& on_curve) const {
    const Natural* const found = modulus();
    return found != nullptr ? modular(*found) : on_curve();
  }
  /// Null on the curve.
  [[nodiscard]] const Natural* modulus() const { return std::get_if<Natural>(&kind_); }

  /// Every element is below this number.
  [[nodiscard]] const Natural& bound() const { return modulus() != nullptr ? *modulus() : field_; }
  [[nodiscard]] Natural identity() const { return modulus() != nullptr ? 1 : 0; }
  /// The size of an element.
  [[nodiscard]] unsigned bits() const { return bound().bits(); }
  [[nodiscard]] std::size_t bytes() const { return bound().bytes().size(); }

 private:
  std::variant<Natural, CurveAddition> kind_;
  Natural field_;
};

}  // namespace hashweave
