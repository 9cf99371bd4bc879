#include "algebra/substitution.hpp"

#include "algebra/packing.hpp"

namespace hashweave {

void substitute(Backend& backend, const Natural& modulus, const Matrices& solved, std::span<const std::int32_t> pivots,
                const Matrices& rows) {
  while (!pivots.empty() && pivots.back() == kNoPivot) pivots = pivots.first(pivots.size() - 1);
  if (pivots.empty() || rows.rows == 0) return;
  const OwnedMatrices weights = OwnedMatrices::zeros({1, rows.rows, pivots.size()}, modulus.bits());
  for (std::size_t row = 0; row < rows.rows; ++row) {
    for (std::size_t i = 0; i < pivots.size(); ++i) {
      if (pivots[i] != kNoPivot) std::ranges::swap_ranges(rows.element(0, row, pivots[i]), weights.element(0, row, i));
    }
  }
  // Systematic packets give only zeros here.
  const unsigned bits = max_bits(weights.all_words(), weights.words);
  if (bits > 0) backend.product(modulus, weights.below(bits), solved.row_range(0, pivots.size()), rows, true);
}

}  // namespace hashweave
