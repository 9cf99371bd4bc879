#pragma once

#include "hashweave/ring.hpp"

namespace hashweave {

inline constexpr std::size_t kMaxDimensions = 32;

/// `count` indices from `start` on, `step` apart. The step may be negative.
struct Slice {
  std::size_t start = 0;
  std::size_t count = 0;
  std::ptrdiff_t step = 1;
};

/// An array of a ring's elements in one device's memory. As in NumPy it is a view: copying the object, slicing and
/// transposing share the elements, and assign() writes through. Operations have finished when they return, and may run
/// on several threads so long as none writes what another reads.
class Array {
 public:
  [[nodiscard]] const Zmod& ring() const { return ring_; }
  [[nodiscard]] Device device() const { return ring_.device(); }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  /// In words.
  [[nodiscard]] const Strides& strides() const { return strides_; }
  [[nodiscard]] std::size_t size() const;
  /// Whether the elements lie in row-major order with no gaps.
  [[nodiscard]] bool contiguous() const;

  [[nodiscard]] Array slice(std::size_t axis, Slice range) const;
  /// One index along an axis, which the result lacks.
  [[nodiscard]] Array select(std::size_t axis, std::size_t index) const;
  /// Axis i of the result is axis axes[i] of this array.
  [[nodiscard]] Array transpose(std::span<const std::size_t> axes) const;
  /// A view if strides can describe the result, and otherwise a copy.
  [[nodiscard]] Array reshape(const Shape& shape) const;
  /// A view that cannot be assigned to.
  [[nodiscard]] Array broadcast_to(const Shape& shape) const;

  [[nodiscard]] Array copy() const;
  /// This array itself if it is there already.
  [[nodiscard]] Array to(Device target) const;
  /// A copy of the elements at these row-major positions.
  [[nodiscard]] Array take(std::span<const std::uint64_t> positions, const Shape& shape) const;

  /// The values are broadcast, and may overlap this array.
  void assign(const Array& values) const;
  /// Writes one value for each row-major position. Where a position repeats, the last value stays.
  void put(std::span<const std::uint64_t> positions, const Array& values) const;

  [[nodiscard]] std::vector<Natural> values() const;
  /// Little-endian elements of ring().element_bytes() each.
  [[nodiscard]] Bytes to_bytes() const;
  /// The same, into a buffer of exactly that size.
  void to_bytes(std::span<std::uint8_t> target) const;

  /// The first element's address on the device, for your own code to read and write. From now on the array is treated
  /// as memory given to Zmod::view() is.
  [[nodiscard]] Word* share(std::optional<Stream> stream = {}) const;
  [[nodiscard]] bool writable() const { return writable_; }

  /// Same modulus, shape and values, wherever they live.
  bool operator==(const Array& other) const;

 private:
  friend struct ArrayAccess;
  class Storage;
  Array(Zmod ring, Shape shape, Strides strides, std::shared_ptr<Storage> storage, Word* first);

  Zmod ring_;
  Shape shape_;
  Strides strides_;
  std::shared_ptr<Storage> storage_;
  Word* first_;
  bool writable_ = true;
};

/// Joins arrays along one of their axes.
Array concatenate(std::span<const Array> arrays, std::size_t axis = 0);

/// By NumPy's rules. Throws InputError if the shapes do not fit.
Shape broadcast_shapes(const Shape& a, const Shape& b);

}  // namespace hashweave
