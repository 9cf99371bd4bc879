#include "reference/backend.hpp"

#include <utility>

#include "base/fork.hpp"
#include "base/gmp.hpp"
#include "base/threads.hpp"
#include "compute/host_backend.hpp"
#include "reference/number_list.hpp"
#include "reference/powers.hpp"

namespace hashweave::reference {
namespace {

// Row by row.
NumberList read_matrix(const Matrices& view, std::size_t matrix) {
  NumberList numbers(view.rows * view.columns, view.words);
  for (std::size_t r = 0; r < view.rows; ++r) {
    check_interrupt();
    for (std::size_t c = 0; c < view.columns; ++c)
      numbers.set(r * view.columns + c, to_mpz(view.element(matrix, r, c)));
  }
  return numbers;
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

void exchange(const Matrices& tableau, std::size_t pivot_row, std::size_t column, const mpz_class& modulus) {
  const auto at = [&](std::size_t r, std::size_t c) { return tableau.element(0, r, c); };
  const mpz_class inverse = modular_inverse(to_mpz(at(pivot_row, column)), modulus);
  for (std::size_t c = 0; c < tableau.columns; ++c)
    store((modulus - to_mpz(at(pivot_row, c))) * inverse % modulus, at(pivot_row, c));
  store(inverse, at(pivot_row, column));
  mpz_class entry;
  mpz_class solved;
  for (std::size_t r = 0; r < tableau.rows; ++r) {
    if (r == pivot_row) continue;
    check_interrupt();
    const mpz_class factor = to_mpz(at(r, column));
    store(0, at(r, column));
    for (std::size_t c = 0; c < tableau.columns; ++c) {
      mpz_addmul(assign(entry, at(r, c)).get_mpz_t(), factor.get_mpz_t(), assign(solved, at(pivot_row, c)).get_mpz_t());
      store(entry %= modulus, at(r, c));
    }
  }
}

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
      const NumberList a = read_matrix(left, m);
      const NumberList b = read_matrix(right, m);
      for (std::size_t r = 0; r < out.rows; ++r) {
        for (std::size_t c = 0; c < out.columns; ++c) {
          if (c % 16 == 0) check_interrupt();
          mpz_class sum = accumulate ? to_mpz(out.element(m, r, c)) : 0;
          for (std::size_t k = 0; k < left.columns; ++k) {
            const auto x = a.view(r * left.columns + k);
            const auto y = b.view(k * right.columns + c);
            mpz_addmul(sum.get_mpz_t(), &x, &y);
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
      mpz_class product = 1;
      for (std::size_t r = 0; r < tableaus.rows; ++r) {
        for (std::int32_t c = 0; pivots[r] == kNoPivot && std::cmp_less(c, tableaus.columns); ++c) {
          const mpz_class entry = to_mpz(tableaus.element(m, r, c));
          if (entry == 0 || std::ranges::find(pivots, c) != pivots.end()) continue;
          product = product * entry % q;
          exchange(tableaus.matrices(m, 1), r, c, q);
          pivots[r] = c;
        }
      }
      if (pivot_products.data != nullptr) store(product, pivot_products.row(m, 0));
    }
  }

  void power(const GroupLaw& law, const Matrices& bases, const Matrices& exponents, const Matrices& out) override {
    multi_power(law, bases, exponents, out);
  }

  void multi_power(const GroupLaw& law, const Matrices& bases, const Matrices& exponents,
                   const Matrices& out) override {
    reference::multi_power(law, bases, exponents, out);
  }

  std::unique_ptr<PowerTable> tabulate(const GroupLaw& law, const Matrices& bases, const TableWork& work) override {
    if (bases.bytes() * divide_up(work.exponent_bits, 4) > work.max_bytes) return nullptr;
    return reference::tabulate(law, bases, work.exponent_bits);
  }
};

}  // namespace

Backend& backend() {
  const ForkFence fence;
  static ReferenceBackend instance;
  return instance;
}

}  // namespace hashweave::reference
