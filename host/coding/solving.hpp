// The stage that turns a generation's packets into its bytes.
#pragma once

#include "coding/linear_system.hpp"
#include "coding/manifest_state.hpp"

namespace hashweave {

/// Takes the bytes of one system's generation. They come from symbols that are all in range, have zero padding, and
/// have the generation's digest. Calls for different systems may come from different threads at once.
using Delivery = std::function<void(const LinearSystem&, OwnedBytes)>;

struct Solver {
  const Manifest::State& manifest;
  Device device;
  const Natural& prime;

  /// Solves square systems, which over the integers must be nonsingular modulo the prime. If one is delivered and ends
  /// with diagonal pivots, then each of its packets that is not kMalformed is a true combination of the file's blocks.
  void attempt(std::span<LinearSystem> systems, const Delivery& deliver) const;
  /// For systems that are known to be nonsingular. One is delivered unless its solution is not the generation.
  void solve(std::span<LinearSystem> systems, const Delivery& deliver) const;

 private:
  void finish(const LinearSystem& system, const Matrices& solved, const Delivery& deliver) const;
  void attempt_in_field(Systems stack, const Delivery& deliver) const;
  void attempt_over_integers(LinearSystem& system, const Delivery& deliver) const;
};

}  // namespace hashweave
