// Ranks and determinants, in under half the work of a whole elimination.
#include <numeric>

#include "base/gmp.hpp"
#include "base/threads.hpp"
#include "cpu/operations.hpp"

namespace hashweave::cpu {
namespace {

// Measured with AVX2: up to this size, setting up the products costs more than they save.
constexpr std::size_t kMaxScalarBandEntries = 200;
// Each band is this part of the rows that are left.
constexpr std::size_t kBands = 4;

using Indices = std::vector<std::size_t>;

Indices up_to(std::size_t count) {
  Indices indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

OwnedMatrices gather(const Matrices& matrix, const Indices& rows, const Indices& columns) {
  OwnedMatrices gathered = OwnedMatrices::on_host({1, rows.size(), columns.size()}, matrix.bits);
  for_each_alike(
      {0, columns.size()}, [&](std::size_t k) { return columns[k] - k; },
      [&](Range adjacent) {
        for (std::size_t i = 0; i < rows.size(); ++i)
          std::copy_n(matrix.at(0, rows[i], columns[adjacent.first]), adjacent.count * gathered.words,
                      gathered.at(0, i, adjacent.first));
      });
  return gathered;
}

// Solves a band of rows at a time. The rest of the rows, in the columns that are still free, then form a smaller
// matrix.
mpz_class pivot_by_bands(Backend& backend, const Natural& modulus, const Matrices& tableau,
                         std::span<std::int32_t> pivots) {
  OwnedMatrices rest{tableau.below(modulus.bits()), nullptr};
  Indices names = up_to(tableau.columns);  // the tableau's column for each of the rest's
  const OwnedMatrices factor = OwnedMatrices::on_host({}, modulus.bits());
  mpz_class product = 1;
  while (rest.rows > 0 && rest.columns > 0) {
    check_interrupt();
    const bool last = rest.rows == 1 || rest.rows * rest.columns <= kMaxScalarBandEntries;
    const Matrices band = rest.row_range(0, last ? rest.rows : divide_up(rest.rows, kBands));
    const std::span<std::int32_t> found = pivots.subspan(tableau.rows - rest.rows, band.rows);
    last ? eliminate_singly(Goal::kPivots, modulus, band, found, factor)
         : backend.eliminate(modulus, band, found, factor);
    product = product * to_mpz(factor.all_words()) % to_mpz(modulus);

    Indices free = up_to(rest.columns), solved_rows, solved_columns;
    std::vector<bool> taken(rest.columns);
    for (std::size_t row = 0; row < band.rows; ++row) {
      if (lacks_pivot(found[row])) continue;
      solved_rows.push_back(row);
      taken[solved_columns.emplace_back(found[row])] = true;
      found[row] = static_cast<std::int32_t>(names[found[row]]);
    }
    std::erase_if(free, [&](std::size_t column) { return taken[column]; });
    const Matrices lower = rest.row_range(band.rows, rest.rows - band.rows);
    OwnedMatrices smaller = gather(lower, up_to(lower.rows), free);
    if (smaller.elements() > 0 && !solved_rows.empty()) {
      backend.product(modulus, gather(lower, up_to(lower.rows), solved_columns), gather(band, solved_rows, free),
                      smaller, true);
    }
    for (std::size_t k = 0; k < free.size(); ++k) names[k] = names[free[k]];
    rest = std::move(smaller);
  }
  return product;
}

}  // namespace

void find_pivots(Backend& backend, const Natural& modulus, const Matrices& tableaus, std::span<std::int32_t> pivots,
                 const Matrices& pivot_products) {
  if (tableaus.rows * tableaus.columns <= kMaxScalarBandEntries)
    return eliminate_singly(Goal::kPivots, modulus, tableaus, pivots, pivot_products);
  for_each_tableau(tableaus, [&](std::size_t m) {
    const mpz_class product =
        pivot_by_bands(backend, modulus, tableaus.matrices(m, 1), pivots.subspan(m * tableaus.rows, tableaus.rows));
    if (pivot_products.data != nullptr) store(product, pivot_products.row(m, 0));
  });
}

}  // namespace hashweave::cpu
