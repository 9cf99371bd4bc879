#include "base/gmp.hpp"
#include "base/packing.hpp"
#include "base/threads.hpp"
#include "compute/substitution.hpp"
#include "cpu/operations.hpp"

namespace hashweave::cpu {
namespace {

// Measured with AVX2: up to this size, setting up the products costs more than they save.
constexpr std::size_t kMaxScalarEntries = 100;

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

  // NOLINTBEGIN(misc-no-recursion): the depth is the logarithm of the row count
  void solve(std::size_t first, std::size_t count) {
    if (count == 1) return solve_row(first);
    if (count >= 16) check_interrupt();
    if (narrowing_ && count >= kMinNarrowedRows && 2 * count <= tableau_.columns) {
      if (solve_narrowed(first, count)) return;
      narrowing_ = false;
    }
    const std::size_t half = std::bit_floor(count - 1);
    solve(first, half);
    apply(first, half, first + half, count - half);
    solve(first + half, count - half);
    apply(first + half, count - half, first, half);
  }

  [[nodiscard]] const mpz_class& pivot_product() const { return pivot_product_; }

 private:
  // Below this, the extra product costs more than the narrower steps save.
  static constexpr std::size_t kMinNarrowedRows = 4;

  // Takes the steps on the first `count` free columns alone, where random rows find all their pivots, and then brings
  // the other columns along by one product. If a row finds none there, nothing is changed.
  bool solve_narrowed(std::size_t first, std::size_t count) {
    std::vector<std::size_t> columns;
    for (std::size_t column = 0; column < tableau_.columns && columns.size() < count; ++column) {
      if (!taken_[column]) columns.push_back(column);
    }
    if (columns.size() < count || !std::ranges::all_of(pivots_.subspan(first, count), lacks_pivot)) return false;
    const Matrices rows = tableau_.row_range(first, count);
    const OwnedMatrices square = OwnedMatrices::on_host({1, count, count}, modulus_.bits());
    // Calls visit(their place in the rows, their place in the square) for each run of adjacent columns.
    const auto for_each_part = [&](const auto& visit) {
      for_each_alike(
          {0, count}, [&](std::size_t k) { return columns[k] - k; },
          [&](Range run) {
            visit(rows.column_range(columns[run.first], run.count), square.column_range(run.first, run.count));
          });
    };
    for_each_part(copy_numbers);
    std::vector<std::int32_t> found(count, kNoPivot);
    const OwnedMatrices their_product = OwnedMatrices::on_host({}, modulus_.bits());
    backend_.eliminate(modulus_, square, found, their_product);
    if (std::ranges::any_of(found, lacks_pivot)) return false;

    // Column found[i] of the square now stands for row i.
    const OwnedMatrices before = OwnedMatrices::on_host(rows, modulus_.bits());
    for (std::size_t i = 0; i < count; ++i) std::ranges::copy(rows.row(0, i), before.at(0, found[i]));
    const Extent entries{count * count, 1, 1};
    const OwnedMatrices negated = OwnedMatrices::on_host(square, modulus_.bits());
    backend_.elementwise(
        Operation::kSubtract, modulus_, OwnedMatrices::zeros({}, modulus_.bits()).repeated(entries.count),
        Matrices::dense(square.data, entries, square.bits), Matrices::dense(negated.data, entries, square.bits));
    // The first run of chosen columns is about to be overwritten, and needs no product.
    std::size_t run = 1;
    while (run < count && columns[run] == columns[0] + run) ++run;
    for (const auto& [start, end] : {std::pair{std::size_t{0}, columns[0]}, {columns[0] + run, tableau_.columns}}) {
      if (start < end)
        backend_.product(modulus_, negated, before.column_range(start, end - start),
                         rows.column_range(start, end - start), false);
    }
    for_each_part([](const Matrices& in_rows, const Matrices& in_square) { copy_numbers(in_square, in_rows); });
    for (std::size_t i = 0; i < count; ++i) {
      taken_[columns[i]] = true;
      pivots_[first + i] = fresh_[first + i] = static_cast<std::int32_t>(columns[found[i]]);
    }
    pivot_product_ = pivot_product_ * to_mpz(their_product.all_words()) % to_mpz(modulus_);
    return true;
  }
  // NOLINTEND(misc-no-recursion)

  void apply(std::size_t solved, std::size_t solved_count, std::size_t first, std::size_t count) {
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
  bool narrowing_ = true;  // until it fails once
};

}  // namespace

void for_each_tableau(const Matrices& tableaus, const std::function<void(std::size_t)>& visit) {
  const bool enough_matrices = tableaus.count >= available_threads();
  const std::size_t nanoseconds = tableaus.rows * (2000 + 4 * tableaus.rows * tableaus.columns);
  parallel_for(tableaus.count, enough_matrices ? nanoseconds : 0, visit);
}

void eliminate(Backend& backend, const Natural& modulus, const Matrices& tableaus, std::span<std::int32_t> pivots,
               const Matrices& pivot_products) {
  if (tableaus.rows * tableaus.columns <= kMaxScalarEntries)
    return eliminate_singly(Goal::kSolution, modulus, tableaus, pivots, pivot_products);
  for_each_tableau(tableaus, [&](std::size_t matrix) {
    Elimination elimination(backend, modulus, tableaus.matrices(matrix, 1),
                            pivots.subspan(matrix * tableaus.rows, tableaus.rows));
    elimination.solve(0, tableaus.rows);
    if (pivot_products.data != nullptr) store(elimination.pivot_product(), pivot_products.row(matrix, 0));
  });
}

}  // namespace hashweave::cpu
