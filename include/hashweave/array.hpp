#pragma once

#include <memory>
#include <optional>

#include "hashweave/device.hpp"
#include "hashweave/natural.hpp"

namespace hashweave {

class Array;
using Shape = std::vector<std::size_t>;

inline constexpr unsigned kMaxModulusBits = 4096;

/// The prime field GF(order). It makes arrays on its device.
class GF {
 public:
  /// Throws InputError unless `order` is a prime of at most kMaxModulusBits.
  explicit GF(Natural order, Device device = {});

  [[nodiscard]] const Natural& order() const { return *order_; }
  [[nodiscard]] Device device() const { return device_; }
  /// The same field, making its arrays on another device.
  [[nodiscard]] GF on(Device device) const;
  /// The bytes of an element in from_bytes() and Array::to_bytes(): the fewest that hold the order.
  [[nodiscard]] std::size_t element_bytes() const { return order_->bytes().size(); }

  /// Row-major values. One outside 0..order-1 is an InputError, here and in from_bytes().
  [[nodiscard]] Array operator()(std::span<const Natural> values, const Shape& shape) const;
  /// Little-endian elements, all of one width, which follows from the buffer's size.
  [[nodiscard]] Array from_bytes(ByteView buffer, const Shape& shape) const;
  /// Uniform elements, below 2^bits if given. A seed gives the same ones on every device. Not for secrets.
  [[nodiscard]] Array random(const Shape& shape, std::optional<std::uint64_t> seed = {},
                             std::optional<unsigned> bits = {}) const;

 private:
  friend class Group;
  struct KnownPrime {};
  GF(KnownPrime, Natural order, Device device);

  std::shared_ptr<const Natural> order_;
  Device device_;
};

/// An immutable row-major array of field elements in one device's memory. Copies share that memory.
class Array {
 public:
  [[nodiscard]] const GF& field() const { return field_; }
  [[nodiscard]] Device device() const { return field_.device(); }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::size_t size() const;

  [[nodiscard]] Array to(Device device) const;
  [[nodiscard]] Array reshape(const Shape& shape) const;
  /// The elements at these row-major positions.
  [[nodiscard]] Array take(std::span<const std::uint64_t> positions, const Shape& shape) const;

  [[nodiscard]] std::vector<Natural> values() const;
  /// Little-endian elements of field().element_bytes() each.
  [[nodiscard]] Bytes to_bytes() const;

  /// Same field, shape and values, wherever they live.
  bool operator==(const Array& other) const;

 private:
  friend struct ArrayAccess;
  Array(GF field, Shape shape, unsigned bits);

  GF field_;
  Shape shape_;
  unsigned bits_;  // every element is below 2^bits_
  std::shared_ptr<Word> words_;
};

}  // namespace hashweave
