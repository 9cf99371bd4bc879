#pragma once

#include "base/philox.hpp"
#include "coding/manifest_state.hpp"
#include "hashweave/coding.hpp"

namespace hashweave {

/// Makes random combinations of packets, with local coefficients that a seed stands for.
class Mixer {
 public:
  Mixer(const Manifest::State& manifest, const CodingOptions& options);

  struct Mixed {
    std::vector<std::uint64_t> seeds;  // one for each row of the stack
    OwnedMatrices coefficients, payloads, signatures;

    [[nodiscard]] Rows rows() const { return {coefficients, payloads, signatures}; }
  };
  /// `count` combinations, none with all coefficients zero, of the rows of each matrix. A part may have no columns.
  Mixed mix(const Rows& sources, std::size_t count);

  /// The numbers below `count`, in a random order.
  std::vector<std::size_t> shuffled(std::size_t count);

 private:
  [[nodiscard]] bool is_usable(std::uint64_t seed) const;
  std::uint64_t draw_seed();
  void draw_seeds(std::span<std::uint64_t> seeds);
  void draw_short_weights(std::span<std::uint64_t> seeds, const Matrices& weights);

  const CodingRing& ring_;
  Verifier& verifier_;
  Device device_;
  std::optional<Philox> repeatable_;
};

/// Throws InputError past kMaxPacketsPerGeneration.
void check_packet_count(std::optional<std::size_t> count);

}  // namespace hashweave
