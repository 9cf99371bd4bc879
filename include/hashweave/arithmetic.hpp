#pragma once

#include "hashweave/array.hpp"

/// Element by element, with NumPy's broadcasting. Operands share a modulus and a device, and results are fully reduced.
namespace hashweave {

Array operator+(const Array& a, const Array& b);
Array operator-(const Array& a, const Array& b);
Array operator-(const Array& a);
Array operator*(const Array& a, const Array& b);

/// Throws NotInvertibleError, with the index of the first element that has no inverse.
Array inverse(const Array& a);

/// Exponents may have any length up to kMaxExponentBits, and 0^0 is 1.
inline constexpr unsigned kMaxExponentBits = 1U << 30;
Array pow(const Array& bases, const Natural& exponent);
Array pow(const Array& bases, std::span<const Natural> exponents, const Shape& shape);
/// The exponents are the values of an array with any modulus, on the same device.
Array pow(const Array& bases, const Array& exponents);

}  // namespace hashweave
