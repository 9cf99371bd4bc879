// What packets are combined in: a prime field, or the integers with a bound on their growth.
#pragma once

#include "compute/backend.hpp"
#include "hashweave/device.hpp"

namespace hashweave {

class BoundedIntegers;

class CodingRing {
 public:
  virtual ~CodingRing() = default;

  /// Null for a field.
  [[nodiscard]] virtual const BoundedIntegers* integers() const { return nullptr; }

  /// Every coefficient of a packet is below the one, and every symbol below the other. In a field both are its order.
  [[nodiscard]] const Natural& coefficient_limit() const { return coefficient_limit_; }
  [[nodiscard]] const Natural& symbol_limit() const { return symbol_limit_; }

  /// The length of the coefficients with which a node combines what it holds.
  [[nodiscard]] virtual unsigned local_bits() const = 0;
  [[nodiscard]] Word local_mask() const { return ~Word{0} >> (kWordBits - local_bits()); }
  /// A batch with an invalid packet passes with probability at most 2^-weight_bits().
  [[nodiscard]] virtual unsigned weight_bits() const = 0;
  /// The width of a sum of up to 2^32 products of numbers of so many bits.
  [[nodiscard]] virtual unsigned sum_bits(unsigned left_bits, unsigned right_bits) const = 0;

  /// The backend that computes in this ring for a user of that device.
  [[nodiscard]] virtual Backend& backend(Device device) const = 0;
  /// out = left x right, on a queue of backend(). If `out` is narrower than the ring, every sum must be below
  /// 2^out.bits() - 1.
  virtual void product(Queue& queue, const Buffer& left, const Buffer& right, const Buffer& out) const = 0;
  /// Does the same for views in host memory, and waits.
  void product(Device device, const Matrices& left, const Matrices& right, const Matrices& out) const;

  /// The modulus for a node's independence test and for decoding.
  [[nodiscard]] virtual Natural draw_prime() const = 0;

 protected:
  Natural coefficient_limit_, symbol_limit_;
};

class PrimeField final : public CodingRing {
 public:
  static constexpr unsigned kWeightBits = 128;

  explicit PrimeField(const Natural& order) { coefficient_limit_ = symbol_limit_ = order; }

  [[nodiscard]] unsigned local_bits() const override { return kWordBits; }
  [[nodiscard]] unsigned weight_bits() const override { return kWeightBits; }
  [[nodiscard]] unsigned sum_bits(unsigned /*left_bits*/, unsigned /*right_bits*/) const override {
    return symbol_limit_.bits();
  }
  [[nodiscard]] Backend& backend(Device device) const override { return device.backend(); }
  void product(Queue& queue, const Buffer& left, const Buffer& right, const Buffer& out) const override;
  [[nodiscard]] Natural draw_prime() const override { return symbol_limit_; }
};

class BoundedIntegers final : public CodingRing {
 public:
  /// Leaves room for `depth` coding steps, the source's included, that each combine up to `blocks` packets.
  BoundedIntegers(std::size_t blocks, unsigned depth, unsigned symbol_bits);

  [[nodiscard]] const BoundedIntegers* integers() const override { return this; }
  [[nodiscard]] unsigned depth() const { return depth_; }

  [[nodiscard]] unsigned local_bits() const override { return 8; }
  /// The weights are shorter than a field's, since here they lengthen every exponent.
  [[nodiscard]] unsigned weight_bits() const override { return 64; }
  [[nodiscard]] unsigned sum_bits(unsigned left_bits, unsigned right_bits) const override {
    return left_bits + right_bits + 32;
  }
  /// It is never a GPU: the products are GMP's, and the prime is a secret.
  [[nodiscard]] Backend& backend(Device device) const override;
  void product(Queue& queue, const Buffer& left, const Buffer& right, const Buffer& out) const override;
  /// The prime is fresh and secret. If it were known, anyone could make a valid packet worthless by scaling it by that.
  [[nodiscard]] Natural draw_prime() const override;

  /// The most rows, ascending, of which no local combination can pass the limits. Small ones are preferred.
  [[nodiscard]] std::vector<std::size_t> mixable(const Matrices& coefficients, const Matrices& payloads) const;

 private:
  unsigned depth_, symbol_bits_;
};

}  // namespace hashweave
