#pragma once

#include "hashweave/array.hpp"

namespace hashweave {

struct FixedBaseOptions {
  /// How many results will ever be asked for. The table also grows by itself as more are.
  std::size_t expected = 0;
  /// The most that the table may take. The default is 128 MiB of host memory, or a quarter of a card's free memory.
  std::optional<std::size_t> table_bytes{};
};

/// A reusable table for many powers of the same bases, built at first use on their device. It is rebuilt for
/// exponents that are longer, or much shorter. Safe to call from several threads.
class FixedBase {
 public:
  static constexpr unsigned kMaxExponentBits = 1U << 16;

  /// One base, in an array of no dimensions, or a list of several. They are copied.
  explicit FixedBase(const Array& bases, const FixedBaseOptions& options = {});

  [[nodiscard]] Array bases() const;

  /// As pow(bases, exponents). With several bases, the last dimension has an exponent for each.
  [[nodiscard]] Array powers(std::span<const Natural> exponents, const Shape& shape) const;
  [[nodiscard]] Array powers(const Array& exponents) const;
  /// The product of those powers along the last dimension, for several bases.
  [[nodiscard]] Array product(std::span<const Natural> exponents, const Shape& shape) const;
  [[nodiscard]] Array product(const Array& exponents) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace hashweave
