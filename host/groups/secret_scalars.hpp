// Arithmetic on secret exponents, on the CPU. Its time and its addresses depend only on the sizes.
#pragma once

#include <functional>

#include "base/matrices.hpp"
#include "base/wiped.hpp"
#include "hashweave/group.hpp"

namespace hashweave::secret {

using Limb = std::uint64_t;
/// Numbers below the order, end to end, each in ScalarField::limbs() limbs.
using Scalars = Wiped<Limb>;

class ScalarField {
 public:
  explicit ScalarField(const Group& group);

  [[nodiscard]] std::size_t limbs() const { return order_.size(); }

  /// Reduces what `fill` writes: 128 bits more than the order for each, so that the bias is out of reach.
  [[nodiscard]] Scalars draw(std::size_t count, const std::function<void(std::span<std::uint8_t>)>& fill) const;
  [[nodiscard]] Scalars random(std::size_t count) const;

  /// The dot product of `secrets` with each row of one matrix of public numbers.
  [[nodiscard]] Scalars dot(const Scalars& secrets, const Matrices& rows) const;
  /// One by one.
  [[nodiscard]] Scalars add(const Scalars& a, const Scalars& b) const;
  [[nodiscard]] Scalars multiply(const Scalars& a, const Scalars& b) const;
  /// -1 / a, for nonzero a.
  [[nodiscard]] Scalars negated_inverses(const Scalars& a) const;

  /// Appends the scalars as a manifest lists them.
  void reveal(const Scalars& scalars, Bytes& list) const;
  /// The same for g ^ scalar, with g the group's generator 0.
  void reveal_powers(const Scalars& scalars, Bytes& list) const;

 private:
  template <class Compute>
  Scalars reduced(std::size_t count, std::size_t nanoseconds, const Compute& compute) const;

  Group group_;
  std::vector<Limb> order_;
  std::function<void(const Limb*, Word*)> power_of_base_;
};

}  // namespace hashweave::secret
