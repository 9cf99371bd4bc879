// Finds which packets add to a generation's rank, on a copy of its state.
#pragma once

#include "compute/backend.hpp"

namespace hashweave {

/// The independent coefficient rows of a generation, in the order they came, after Backend::eliminate. At full rank,
/// row i gives block pivots[i] in terms of the packets, and column pivots[k] stands for packet k.
struct Echelon {
  std::vector<Word> tableau;
  std::vector<std::int32_t> pivots;

  [[nodiscard]] std::size_t rank() const { return pivots.size(); }
};

struct Trial {
  std::size_t generation;
  std::size_t blocks;
  std::vector<std::size_t> candidates;  // rows of the batch
  Echelon echelon;                      // what is held; then that and the chosen rows
  std::vector<std::size_t> chosen;      // the candidates that are independent of all before them
};

/// `coefficients` has the rows of the batch, modulo the prime.
void run_trials(Backend& backend, const Natural& prime, const Matrices& coefficients, std::span<Trial* const> trials);

}  // namespace hashweave
