#include "algebra/gmp.hpp"
#include "algebra/substitution.hpp"
#include "cpu/operations.hpp"
#include "system/threads.hpp"

namespace hashweave::cpu {
namespace {

/// Halves the rows recursively, so that the exchange steps of one half reach the other as a matrix product.
class Elimination {
 public:
  Elimination(Backend& backend, const Natural& modulus, const Matrices& tableau, std::span<std::int32_t> pivots)
      : backend_(backend),
        modulus_(modulus),
        tableau_(tableau),
        pivots_(pivots),
        fresh_(pivots.size(), kNoPivot),
        taken_(tableau.columns) {
    for (const std::int32_t pivot : pivots) {
      if (pivot != kNoPivot) taken_[pivot] = true;
    }
  }

  // NOLINTNEXTLINE(misc-no-recursion): the depth is the logarithm of the row count
  void solve(std::size_t first, std::size_t count) {
    if (count == 1) return solve_row(first);
    if (count >= 16) check_interrupt();
    const std::size_t half = std::bit_floor(count - 1);
    solve(first, half);
    apply(first, half, first + half, count - half);
    solve(first + half, count - half);
    apply(first + half, count - half, first, half);
  }

  [[nodiscard]] const mpz_class& pivot_product() const { return pivot_product_; }

 private:
  void apply(std::size_t solved, std::size_t solved_count, std::size_t first, std::size_t count) {
    while (solved_count > 0 && fresh_[solved] == kNoPivot) {
      ++solved;
      --solved_count;
    }
    substitute(backend_, modulus_, tableau_.row_range(solved, solved_count),
               std::span(fresh_).subspan(solved, solved_count), tableau_.row_range(first, count));
  }

  void solve_row(std::size_t row) {
    if (pivots_[row] != kNoPivot) return;
    std::size_t column = 0;
    while (column < tableau_.columns && (taken_[column] || is_zero(tableau_.element(0, row, column)))) ++column;
    if (column == tableau_.columns) return;
    taken_[column] = true;
    pivots_[row] = fresh_[row] = static_cast<std::int32_t>(column);

    const mpz_class q = to_mpz(modulus_);
    const mpz_class pivot = to_mpz(tableau_.element(0, row, column));
    const mpz_class inverse = modular_inverse(pivot, q);
    pivot_product_ = pivot_product_ * pivot % q;
    const OwnedMatrices factor = OwnedMatrices::on_host({}, modulus_.bits());
    store(q - inverse, factor.row(0, 0));
    const OwnedMatrices before = OwnedMatrices::on_host({1, 1, tableau_.columns}, modulus_.bits());
    std::ranges::copy(tableau_.row(0, row), before.data);
    backend_.product(modulus_, factor, before, tableau_.row_range(row, 1), false);
    store(inverse, tableau_.element(0, row, column));
  }

  Backend& backend_;
  const Natural& modulus_;
  Matrices tableau_;
  std::span<std::int32_t> pivots_;
  std::vector<std::int32_t> fresh_;  // the pivots found by this call, whose steps the other rows have yet to take
  std::vector<bool> taken_;
  mpz_class pivot_product_ = 1;
};

}  // namespace

void eliminate(Backend& backend, const Natural& modulus, const Matrices& tableaus, std::span<std::int32_t> pivots,
               const Matrices& pivot_products) {
  // With fewer matrices than threads, the products inside each use the threads instead.
  const bool enough_matrices = tableaus.count >= available_threads();
  const std::size_t nanoseconds = tableaus.rows * (2000 + 4 * tableaus.rows * tableaus.columns);
  parallel_for(tableaus.count, enough_matrices ? nanoseconds : 0, [&](std::size_t matrix) {
    Elimination elimination(backend, modulus, tableaus.matrices(matrix, 1),
                            pivots.subspan(matrix * tableaus.rows, tableaus.rows));
    elimination.solve(0, tableaus.rows);
    if (pivot_products.data != nullptr) store(elimination.pivot_product(), pivot_products.row(matrix, 0));
  });
}

}  // namespace hashweave::cpu
