#include "compute/integer_matrices.hpp"

#include <atomic>

#include "base/gmp.hpp"
#include "base/packing.hpp"
#include "base/threads.hpp"

namespace hashweave {
namespace {

using LongNumber = std::vector<mp_limb_t>;

// A piece of every row, which together stay in the cache.
constexpr std::size_t kLimbsInAStrip = 256;
constexpr unsigned kSpareBits = 32;

// Calls visit(value, matrix, row, column) for each element, with the rows spread over threads.
template <class Visit>
void for_each_value(const Matrices& numbers, const Visit& visit) {
  parallel_for(numbers.count * numbers.rows, numbers.columns * (50 + 5 * numbers.words), [&](std::size_t i) {
    mpz_class value;
    for (std::size_t c = 0; c < numbers.columns; ++c) {
      assign(value, numbers.element(i / numbers.rows, i % numbers.rows, c));
      visit(value, i / numbers.rows, i % numbers.rows, c);
    }
  });
}

}  // namespace

// No sum outgrows its slot, so a whole row is multiplied as one long number.
void integer_product(const Matrices& left, const Matrices& right, const Matrices& out) {
  const std::size_t inner = left.columns;
  const unsigned left_bits = max_bits(left);
  const std::size_t slot = divide_up<std::size_t>(left_bits + max_bits(right) + std::bit_width(inner), 64);
  const std::size_t strip_columns = divide_up(kLimbsInAStrip, slot);
  const std::size_t strips = divide_up(out.columns, strip_columns);
  const std::size_t factor_limbs = divide_up(left_bits, 64);
  parallel_for(out.count * strips, out.rows * inner * strip_columns * slot, [&](std::size_t task) {
    const std::size_t matrix = task / strips;
    const std::size_t first = task % strips * strip_columns;
    const std::size_t columns = std::min(strip_columns, out.columns - first);
    const std::size_t length = columns * slot;
    LongNumber rows(inner * length);
    for (std::size_t k = 0; k < inner; ++k) {
      pack(right.at(matrix, k, first), right.words, bytes_of(std::span(rows).subspan(k * length, length)), 8 * slot);
    }
    LongNumber factors(inner * factor_limbs);
    for (std::size_t r = 0; r < out.rows; ++r) {
      if (r % 256 == 255) check_interrupt();
      if (factor_limbs > 0) pack(left.at(matrix, r), left.words, bytes_of(std::span(factors)), 8 * factor_limbs);
      LongNumber sum(length);
      for (std::size_t i = 0; i < factors.size(); ++i) {
        const std::size_t shift = i % factor_limbs;
        if (factors[i] == 0) continue;
        mpn_addmul_1(&sum[shift], &rows[i / factor_limbs * length], static_cast<mp_size_t>(length - shift), factors[i]);
      }
      pack(reinterpret_cast<const Word*>(sum.data()), 2 * slot,
           bytes_of(std::span(out.at(matrix, r, first), columns * out.words)), out.words * sizeof(Word));
    }
  });
}

OwnedMatrices residues(const Matrices& numbers, const Natural& modulus) {
  if (max_bits(numbers) < modulus.bits()) return resized(numbers, modulus.bits());
  OwnedMatrices result = OwnedMatrices::on_host(numbers, modulus.bits());
  const mpz_class divisor = to_mpz(modulus);
  for_each_value(numbers, [&](mpz_class& value, std::size_t m, std::size_t r, std::size_t c) {
    store(value %= divisor, result.element(m, r, c));
  });
  return result;
}

bool solve_exactly(Backend& backend, const Natural& prime, const Matrices& inverse, const Matrices& left,
                   const Matrices& right, const Matrices& out) {
  const mpz_class p = to_mpz(prime);
  const unsigned steps = divide_up(out.bits + kSpareBits, prime.bits() - 1);
  const OwnedMatrices digits = OwnedMatrices::on_host({steps, right.rows, right.columns}, prime.bits());
  const OwnedMatrices rest = resized(right, right.bits);
  std::atomic<bool> consistent = true;
  for (unsigned step = 0; step < steps && consistent; ++step) {
    const Matrices digit = digits.matrices(step, 1);
    backend.product(prime, inverse, residues(rest, prime), digit, false);
    if (step + 1 == steps) break;
    const OwnedMatrices taken = OwnedMatrices::on_host(right, left.bits + prime.bits() + std::bit_width(left.columns));
    integer_product(left, digit, taken);
    for_each_value(rest, [&](mpz_class& value, std::size_t m, std::size_t r, std::size_t c) {
      value -= to_mpz(taken.element(m, r, c));
      if (value >= 0) return store(value /= p, rest.element(m, r, c));
      consistent = false;
    });
  }
  if (!consistent) return false;

  for_each_value(digits.matrices(steps - 1, 1), [&](mpz_class& value, std::size_t, std::size_t r, std::size_t c) {
    for (unsigned step = steps - 1; step-- > 0;) value = value * p + to_mpz(digits.element(step, r, c));
    if (mpz_sizeinbase(value.get_mpz_t(), 2) <= out.bits) return store(value, out.element(0, r, c));
    consistent = false;
  });
  return consistent;
}

}  // namespace hashweave
