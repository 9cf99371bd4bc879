#include "compute/substitution.hpp"

#include "base/packing.hpp"

namespace hashweave {

void substitute(Backend& backend, const Natural& modulus, const Matrices& solved, std::span<const std::int32_t> pivots,
                const Matrices& rows) {
  std::vector<std::size_t> steps;  // the solved rows that have a pivot
  for (std::size_t i = 0; i < pivots.size(); ++i) {
    if (pivots[i] != kNoPivot) steps.push_back(i);
  }
  if (steps.empty() || rows.rows == 0) return;
  const OwnedMatrices weights = OwnedMatrices::on_host({1, rows.rows, steps.size()}, modulus.bits());
  // Pivots are usually in adjacent columns.
  const auto offset_of = [&](std::size_t i) { return pivots[steps[i]] - static_cast<std::ptrdiff_t>(i); };
  for_each_alike({0, steps.size()}, offset_of, [&](Range run) {
    for (std::size_t row = 0; row < rows.rows; ++row) {
      const std::span<Word> entries = rows.column_range(pivots[steps[run.first]], run.count).row(0, row);
      std::ranges::copy(entries, weights.at(0, row, run.first));
      std::ranges::fill(entries, 0);
    }
  });
  // Systematic packets give only zeros here.
  const unsigned bits = max_bits(weights.all_words(), weights.words);
  if (bits == 0) return;
  OwnedMatrices pivoted{solved.row_range(steps.front(), steps.size()), nullptr};
  if (steps.back() - steps.front() >= steps.size()) {
    pivoted = OwnedMatrices::on_host(pivoted, modulus.bits());
    for (std::size_t i = 0; i < steps.size(); ++i) std::ranges::copy(solved.row(0, steps[i]), pivoted.at(0, i));
  }
  backend.product(modulus, weights.below(bits), pivoted, rows, true);
}

}  // namespace hashweave
