// ristretto255 as RFC 9496 states it, in projective coordinates on GMP.
#pragma once

#include "base/gmp.hpp"

namespace hashweave::reference {

struct Ristretto {
  /// Stands for (x / z, y / z).
  struct Element {
    mpz_class x = 0, y = 1, z = 1;
  };

  static constexpr std::size_t kCoordinates = 3;
  static std::array<mpz_class*, kCoordinates> coordinates(Element& element) {
    return {&element.x, &element.y, &element.z};
  }

  static Element identity() { return {}; }
  /// The identity, if the number encodes nothing.
  static Element read(std::span<const Word> encoding);
  static void write(const Element& element, std::span<Word> encoding);
  static Element multiply(const Element& a, const Element& b);
  static Element power(const Element& base, std::span<const Word> exponent);
};

}  // namespace hashweave::reference
