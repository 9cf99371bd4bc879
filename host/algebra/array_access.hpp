// The inside of an Array, for the library's own operations.
#pragma once

#include "algebra/backend.hpp"
#include "hashweave/array.hpp"

namespace hashweave {

struct ArrayAccess {
  /// Not initialised. Every element that is written must be below 2^bits.
  static Array allocate(const GF& field, const Shape& shape, unsigned bits) { return {field, shape, bits}; }
  static Array allocate(const GF& field, const Shape& shape) { return {field, shape, field.order().bits()}; }

  static Matrices view(const Array& array, Extent extent) {
    return Matrices::dense(array.words_.get(), extent, array.field().order().bits(), Place::kDevice).below(array.bits_);
  }
  /// As one row.
  static Matrices view(const Array& array) { return view(array, {1, 1, array.size()}); }

  /// `numbers` are dense, in host memory, as wide as the order, and below it.
  static Array upload(const GF& field, const Shape& shape, const Matrices& numbers);
  static OwnedMatrices download(const Array& array);
};

/// Throws InputError past 2^40 elements.
std::size_t element_count(std::span<const std::size_t> shape);

/// As Python prints a tuple.
std::string describe(std::span<const std::size_t> shape);

/// The index, in an array of this shape, of a row-major position.
std::string describe_index(std::size_t position, std::span<const std::size_t> shape);

/// Long orders are cut short.
std::string describe(const GF& field);

}  // namespace hashweave
