#include "format/coding_ring.hpp"

#include <numeric>

#include "base/crypto.hpp"
#include "base/gmp.hpp"
#include "compute/integer_matrices.hpp"
#include "devices/host.hpp"

namespace hashweave {
namespace {

// The widest for which products are quick. Symbols of 32 bytes then need no second step of lifting.
constexpr unsigned kMaxPrimeBits = 310;

}  // namespace

void CodingRing::product(Device device, const Matrices& left, const Matrices& right, const Matrices& out) const {
  const std::size_t bytes = (left.bytes() + right.bytes() + out.bytes()) / out.count;
  backend(device).run(out.count, {.bytes = 4 * bytes, .nanoseconds = bytes}, [&](Queue& queue, Range share) {
    const auto own = [&](const Matrices& stack) { return stack.matrices(share.first, share.count); };
    product(queue, queue.input(own(left)), queue.input(own(right)), queue.output(own(out)));
  });
}

// Sums that cannot reach the order are exact modulo any number above them, and a shorter one is faster.
void PrimeField::product(Queue& queue, const Buffer& left, const Buffer& right, const Buffer& out) const {
  const bool narrow = out.bits() < symbol_limit_.bits();
  queue.product(narrow ? to_natural(power_of_two(out.bits()) - 1) : symbol_limit_, left, right, out);
}

BoundedIntegers::BoundedIntegers(std::size_t blocks, unsigned depth, unsigned symbol_bits)
    : depth_(depth), symbol_bits_(symbol_bits) {
  mpz_class bound;
  mpz_ui_pow_ui(bound.get_mpz_t(), blocks << BoundedIntegers::local_bits(), depth);
  coefficient_limit_ = to_natural(bound + 1);
  symbol_limit_ = to_natural((bound << symbol_bits) + 1);
}

Backend& BoundedIntegers::backend(Device device) const { return host_backend(device); }

void BoundedIntegers::product(Queue& /*queue*/, const Buffer& left, const Buffer& right, const Buffer& out) const {
  integer_product(left.for_backend(), right.for_backend(), out.for_backend());
}

std::vector<std::size_t> BoundedIntegers::mixable(const Matrices& coefficients, const Matrices& payloads) const {
  std::vector<std::size_t> rows(coefficients.rows);
  std::iota(rows.begin(), rows.end(), 0);
  // A size bounds the row's coefficients, and its symbols in units of a source symbol's range. An honest payload is
  // below the sum of the coefficients, but the holder of a trapdoor can make others.
  std::vector<mpz_class> sizes(rows.size());
  mpz_class value;
  for (const std::size_t r : rows) {
    for (std::size_t c = 0; c < coefficients.columns; ++c) sizes[r] += assign(value, coefficients.element(0, r, c));
    std::span<const Word> largest = payloads.element(0, r, 0);
    for (std::size_t c = 1; c < payloads.columns; ++c) {
      if (is_less(largest, payloads.element(0, r, c))) largest = payloads.element(0, r, c);
    }
    sizes[r] = std::max<mpz_class>(sizes[r], (to_mpz(largest) >> symbol_bits_) + 1);
  }
  std::ranges::sort(rows, [&](std::size_t a, std::size_t b) { return sizes[a] < sizes[b]; });
  mpz_class room = (to_mpz(coefficient_limit_) - 1) / local_mask();
  std::size_t fitting = 0;
  while (fitting < rows.size() && (room -= sizes[rows[fitting]]) >= 0) ++fitting;
  rows.resize(fitting);
  std::ranges::sort(rows);
  return rows;
}

Natural BoundedIntegers::draw_prime() const {
  return Natural::from_bytes(crypto::random_prime(std::min(symbol_bits_ + 64, kMaxPrimeBits)));
}

}  // namespace hashweave
