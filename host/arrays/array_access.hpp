// The inside of an Array, for the library's own operations.
#pragma once

#include "compute/backend.hpp"

namespace hashweave {

struct ArrayAccess {
  /// Row-major, and not initialised.
  static Array allocate(const Zmod& ring, const Shape& shape);
  static Array wrap(const Zmod& ring, Word* first, const Shape& shape, const MemoryOptions& options);

  /// The array as an operand: itself if it is row-major, or else a copy. If the caller can write to its memory too,
  /// this waits for the caller's work and checks the range.
  static Array operand(const Array& array);

  /// Of an array from allocate() or operand().
  static Matrices view(const Array& array, Extent extent) {
    return Matrices::dense(array.first_, extent, array.ring().modulus().bits(), Place::kDevice);
  }
  /// As a stack of 1 x 1 matrices.
  static Matrices elements(const Array& array) { return view(array, {array.size(), 1, 1}); }

  /// `numbers` are dense, in host memory, as wide as the modulus, and below it. The array may keep their storage.
  static Array upload(const Zmod& ring, const Shape& shape, const OwnedMatrices& numbers);
  /// A dense view in host memory, which is the array's own if it lies there.
  static OwnedMatrices on_host(const Array& array);
};

/// Long moduli are cut short.
std::string describe(const Zmod& ring);

/// Throws an InputError that says whether it is the moduli or the devices that differ.
void require_same_ring(const Array& a, const Array& b);
void require_same_modulus(const Array& a, const Array& b);
void require_same_device(const Array& a, const Array& b);

[[noreturn]] void throw_out_of_range(const Zmod& ring, std::size_t position, const Shape& shape);

}  // namespace hashweave
