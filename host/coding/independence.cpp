#include "coding/independence.hpp"

#include <functional>
#include <map>

#include "compute/substitution.hpp"

namespace hashweave {
namespace {

struct Progress {
  Trial* trial;
  std::size_t tried = 0;
  std::size_t window = 0;

  [[nodiscard]] bool done() const {
    return tried == trial->candidates.size() || trial->echelon.rank() == trial->blocks;
  }

  // At first just enough to fill the rank, which nearly always does. Doubling keeps a flood of duplicates to few
  // rounds.
  void widen() {
    const std::size_t wanted = std::max(trial->blocks - trial->echelon.rank(), std::min(2 * window, trial->blocks));
    window = std::min(wanted, trial->candidates.size() - tried);
  }
};

void eliminate_together(Backend& backend, const Natural& prime, const Matrices& coefficients, Extent extent,
                        std::span<Progress* const> group) {
  const OwnedMatrices tableaus = OwnedMatrices::on_host(extent, prime.bits());
  std::vector<std::int32_t> pivots(extent.count * extent.rows, kNoPivot);
  for (std::size_t m = 0; m < group.size(); ++m) {
    const auto& [trial, tried, window] = *group[m];
    const Echelon& held = trial->echelon;
    const Matrices tableau = tableaus.matrices(m, 1);
    std::ranges::copy(held.tableau, tableau.data);
    std::ranges::copy(held.pivots, &pivots[m * extent.rows]);
    for (std::size_t i = 0; i < window; ++i) {
      std::copy_n(coefficients.at(0, trial->candidates[tried + i]), tableau.row_pitch, tableau.at(0, held.rank() + i));
    }
    substitute(backend, prime, tableau.row_range(0, held.rank()), held.pivots, tableau.row_range(held.rank(), window));
  }

  backend.eliminate(prime, tableaus, pivots, {});

  for (std::size_t m = 0; m < group.size(); ++m) {
    auto& [trial, tried, window] = *group[m];
    Echelon& echelon = trial->echelon;
    const std::size_t held = echelon.rank();
    echelon.tableau.clear();
    echelon.tableau.reserve(tableaus.matrix_pitch);
    echelon.pivots.clear();
    for (std::size_t row = 0; row < extent.rows; ++row) {
      const std::int32_t pivot = pivots[m * extent.rows + row];
      if (pivot == kNoPivot) continue;
      echelon.pivots.push_back(pivot);
      echelon.tableau.insert(echelon.tableau.end(), tableaus.at(m, row), tableaus.at(m, row + 1));
      if (row >= held) trial->chosen.push_back(trial->candidates[tried + row - held]);
    }
    tried += window;
  }
}

}  // namespace

void run_trials(Backend& backend, const Natural& prime, const Matrices& coefficients, std::span<Trial* const> trials) {
  std::vector<Progress> open;
  for (Trial* trial : trials) open.push_back({trial});
  while (std::erase_if(open, std::mem_fn(&Progress::done)), !open.empty()) {
    std::map<std::pair<std::size_t, std::size_t>, std::vector<Progress*>> by_shape;
    for (Progress& progress : open) {
      progress.widen();
      by_shape[{progress.trial->echelon.rank() + progress.window, progress.trial->blocks}].push_back(&progress);
    }
    for (const auto& [shape, group] : by_shape) {
      eliminate_together(backend, prime, coefficients, {group.size(), shape.first, shape.second}, group);
    }
  }
}

}  // namespace hashweave
