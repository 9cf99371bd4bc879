#pragma once

#include "base/philox.hpp"
#include "coding/manifest_state.hpp"
#include "hashweave/coding.hpp"

namespace hashweave {

/// The local coefficients for a stack of generations: a row for each mixture, and a column for each source. No row is
/// all zeros.
struct Weights {
  Extent extent;
  std::vector<std::uint64_t> seeds;  // one stands for each row
  /// They are left out where a device can make them from the seeds and nothing on the host needs them.
  std::optional<OwnedMatrices> on_host;

  /// Gives those of some of the generations.
  [[nodiscard]] Buffer on(Queue& queue, Range generations) const;
};

/// Draws random combinations of packets.
class Mixer {
 public:
  Mixer(const Manifest::State& manifest, const CodingOptions& options);

  Weights draw(Extent extent);
  /// The mixtures' signatures, from a stack with a row for each source. It has no columns if the scheme has none.
  [[nodiscard]] OwnedMatrices signatures(const Weights& weights, const Matrices& sources) const;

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
