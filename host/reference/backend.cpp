#include "reference/backend.hpp"

#include <utility>

#include "algebra/gmp.hpp"
#include "algebra/host_backend.hpp"
#include "system/threads.hpp"

namespace hashweave::reference {
namespace {

using Row = std::vector<mpz_class>;

std::vector<Row> read_matrix(const Matrices& view, std::size_t matrix) {
  std::vector<Row> rows(view.rows, Row(view.columns));
  for (std::size_t r = 0; r < view.rows; ++r) {
    check_interrupt();
    for (std::size_t c = 0; c < view.columns; ++c) rows[r][c] = to_mpz(view.element(matrix, r, c));
  }
  return rows;
}

template <class Visit>
void for_each_pair(const Matrices& a, const Matrices& b, const Visit& visit) {
  for (std::size_t i = 0; i < a.count; ++i) {
    if (i % 256 == 255) check_interrupt();
    mpz_class x = to_mpz(a.row(i, 0));
    mpz_class y = to_mpz(b.row(i, 0));
    visit(i, x, y);
  }
}

// A long exponent goes in segments, between which the work can be interrupted.
mpz_class modular_power(const mpz_class& base, std::span<const Word> exponent, const mpz_class& modulus) {
  constexpr std::size_t kSegmentWords = 256;
  const auto raise = [&](mpz_class value, const mpz_class& by) {
    check_interrupt();
    mpz_powm(value.get_mpz_t(), value.get_mpz_t(), by.get_mpz_t(), modulus.get_mpz_t());
    return value;
  };
  std::size_t start = (exponent.size() - 1) / kSegmentWords * kSegmentWords;
  mpz_class result = raise(base, to_mpz(exponent.subspan(start)));
  while (start > 0) {
    start -= kSegmentWords;
    result = raise(result, power_of_two(kSegmentWords * kWordBits)) *
             raise(base, to_mpz(exponent.subspan(start, kSegmentWords))) % modulus;
  }
  return result;
}

void exchange(std::vector<Row>& rows, std::size_t pivot_row, std::size_t column, const mpz_class& modulus) {
  Row& solved = rows[pivot_row];
  const mpz_class inverse = modular_inverse(solved[column], modulus);
  for (mpz_class& entry : solved) entry = (modulus - entry) * inverse % modulus;
  solved[column] = inverse;
  for (Row& row : rows) {
    if (&row == &solved) continue;
    check_interrupt();
    const mpz_class factor = std::exchange(row[column], 0);
    for (std::size_t c = 0; c < row.size(); ++c) {
      mpz_addmul(row[c].get_mpz_t(), factor.get_mpz_t(), solved[c].get_mpz_t());
      row[c] %= modulus;
    }
  }
}

/// Chu, Zhao and Wang's precomputation: base^(16^i) for every hexadecimal digit i of an exponent.
class RadixTable final : public PowerTable {
 public:
  RadixTable(const Natural& modulus, const Matrices& bases, unsigned exponent_bits) : modulus_(to_mpz(modulus)) {
    for (std::size_t k = 0; k < bases.columns; ++k) {
      Row& powers = powers_.emplace_back(1, to_mpz(bases.element(0, 0, k)));
      while (powers.size() * 4 < exponent_bits)
        powers.push_back(modular_power(powers.back(), std::array<Word, 1>{16}, modulus_));
    }
  }

  void evaluate(const Matrices& exponents, const Matrices& out) const override {
    for (std::size_t r = 0; r < exponents.rows; ++r) {
      mpz_class product = 1;
      for (std::size_t k = 0; k < powers_.size(); ++k) {
        product = product * power(powers_[k], exponents.element(0, r, k)) % modulus_;
      }
      store(product, out.element(0, r, 0));
    }
  }

  [[nodiscard]] bool outgrown_by(const TableWork& /*work*/) const override { return false; }

 private:
  // A power whose digit is j enters `running` in round j, and so is multiplied into the result j times.
  [[nodiscard]] mpz_class power(const Row& powers, std::span<const Word> exponent) const {
    check_interrupt();
    mpz_class result = 1;
    mpz_class running = 1;
    for (Word digit = 15; digit >= 1; --digit) {
      for (std::size_t i = 0; i < std::min(powers.size(), exponent.size() * 8); ++i) {
        if ((exponent[i / 8] >> (i % 8 * 4) & 15) == digit) running = running * powers[i] % modulus_;
      }
      result = result * running % modulus_;
    }
    return result;
  }

  mpz_class modulus_;
  std::vector<Row> powers_;
};

class ReferenceBackend final : public HostBackend {
 public:
  [[nodiscard]] std::string name() const override { return "reference"; }
  [[nodiscard]] std::string description() const override {
    return std::string("textbook algorithms on GMP ") + gmp_version + ", one thread";
  }

  void elementwise(Operation operation, const Natural& modulus, const Matrices& a, const Matrices& b,
                   const Matrices& out) override {
    const mpz_class n = to_mpz(modulus);
    for_each_pair(a, b, [&](std::size_t i, mpz_class& x, const mpz_class& y) {
      if (operation == Operation::kAdd) x += y;
      if (operation == Operation::kSubtract) x += n - y;
      if (operation == Operation::kMultiply) x *= y;
      store(x %= n, out.row(i, 0));
    });
  }

  void multiply_integers(const Matrices& a, const Matrices& b, const Matrices& out) override {
    for_each_pair(a, b, [&](std::size_t i, const mpz_class& x, const mpz_class& y) { store(x * y, out.row(i, 0)); });
  }

  void divide_integers(const Matrices& numbers, const Matrices& divisors, const Matrices& quotients) override {
    for_each_pair(numbers, divisors, [&](std::size_t i, mpz_class& x, mpz_class& y) {
      mpz_tdiv_qr(x.get_mpz_t(), y.get_mpz_t(), x.get_mpz_t(), y.get_mpz_t());
      store(x, quotients.row(i, 0));
      store(y, numbers.row(i, 0));
    });
  }

  void product(const Natural& modulus, const Matrices& left, const Matrices& right, const Matrices& out,
               bool accumulate) override {
    const mpz_class q = to_mpz(modulus);
    for (std::size_t m = 0; m < out.count; ++m) {
      const std::vector<Row> a = read_matrix(left, m);
      const std::vector<Row> b = read_matrix(right, m);
      for (std::size_t r = 0; r < out.rows; ++r) {
        for (std::size_t c = 0; c < out.columns; ++c) {
          if (c % 16 == 0) check_interrupt();
          mpz_class sum = accumulate ? to_mpz(out.element(m, r, c)) : 0;
          for (std::size_t k = 0; k < left.columns; ++k) {
            mpz_addmul(sum.get_mpz_t(), a[r][k].get_mpz_t(), b[k][c].get_mpz_t());
          }
          store(sum % q, out.element(m, r, c));
        }
      }
    }
  }

  void eliminate(const Natural& modulus, const Matrices& tableaus, std::span<std::int32_t> all_pivots,
                 const Matrices& pivot_products) override {
    const mpz_class q = to_mpz(modulus);
    for (std::size_t m = 0; m < tableaus.count; ++m) {
      const std::span<std::int32_t> pivots = all_pivots.subspan(m * tableaus.rows, tableaus.rows);
      std::vector<Row> rows = read_matrix(tableaus, m);
      mpz_class product = 1;
      for (std::size_t r = 0; r < rows.size(); ++r) {
        for (std::int32_t c = 0; pivots[r] == kNoPivot && std::cmp_less(c, tableaus.columns); ++c) {
          if (rows[r][c] == 0 || std::ranges::find(pivots, c) != pivots.end()) continue;
          product = product * rows[r][c] % q;
          exchange(rows, r, c, q);
          pivots[r] = c;
        }
      }
      if (pivot_products.data != nullptr) store(product, pivot_products.row(m, 0));
      for (std::size_t r = 0; r < rows.size(); ++r) {
        for (std::size_t c = 0; c < tableaus.columns; ++c) store(rows[r][c], tableaus.element(m, r, c));
      }
    }
  }

  void power(const Natural& modulus, const Matrices& bases, const Matrices& exponents, const Matrices& out) override {
    multi_power(modulus, bases, exponents, out);
  }

  // The paper's plain hash: one exponentiation a base.
  void multi_power(const Natural& modulus, const Matrices& bases, const Matrices& exponents,
                   const Matrices& out) override {
    const mpz_class p = to_mpz(modulus);
    for (std::size_t s = 0; s < out.count; ++s) {
      for (std::size_t r = 0; r < out.rows; ++r) {
        mpz_class product = 1;
        for (std::size_t k = 0; k < bases.columns; ++k) {
          product = product * modular_power(to_mpz(bases.element(s, 0, k)), exponents.element(s, r, k), p) % p;
        }
        store(product, out.element(s, r, 0));
      }
    }
  }

  std::unique_ptr<PowerTable> tabulate(const Natural& modulus, const Matrices& bases, const TableWork& work) override {
    if (bases.bytes() * divide_up(work.exponent_bits, 4) > work.max_bytes) return nullptr;
    return std::make_unique<RadixTable>(modulus, bases, work.exponent_bits);
  }
};

}  // namespace

Backend& backend() {
  static ReferenceBackend instance;
  return instance;
}

}  // namespace hashweave::reference
