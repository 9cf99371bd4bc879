#include "coding/mixer.hpp"

#include "base/crypto.hpp"
#include "base/packing.hpp"
#include "devices/host.hpp"
#include "hashweave/error.hpp"

namespace hashweave {

namespace {

// Square matrices of bytes are singular about once in 6,000 draws at 2 rows, and once in 10^10 past this many.
constexpr std::size_t kMaxRowsOftenSingular = 4;

bool starts_at_full_rank(const Matrices& weights) {
  const Natural prime((std::uint64_t{1} << 61) - 1);
  const OwnedMatrices start = resized(weights.row_range(0, std::min(weights.rows, weights.columns)), prime.bits());
  std::vector<std::int32_t> pivots(start.rows, kNoPivot);
  Device("cpu").backend().eliminate(prime, start, pivots, {});
  return std::ranges::none_of(pivots, lacks_pivot);
}

}  // namespace

Mixer::Mixer(const Manifest::State& manifest, const CodingOptions& options)
    : ring_(manifest.ring), verifier_(*manifest.verifier), device_(options.device) {
  if (options.seed) repeatable_.emplace(*options.seed);
}

bool Mixer::is_usable(std::uint64_t seed) const { return (Philox(seed)() & ring_.local_mask()) != 0; }

std::uint64_t Mixer::draw_seed() {
  while (true) {
    std::uint64_t seed = repeatable_ ? (*repeatable_)() : crypto::random_seed();
    if (repeatable_) seed |= std::uint64_t{(*repeatable_)()} << kWordBits;
    if (is_usable(seed)) return seed;
  }
}

// Asking the OS costs more than a small packet does.
void Mixer::draw_seeds(std::span<std::uint64_t> seeds) {
  if (!repeatable_) crypto::fill_random(bytes_of(seeds));
  for (std::uint64_t& seed : seeds) {
    if (repeatable_ || !is_usable(seed)) seed = draw_seed();
  }
}

void Mixer::draw_short_weights(std::span<std::uint64_t> seeds, const Matrices& weights) {
  do {
    for (std::size_t row = 0; row < weights.rows; ++row) {
      Philox stream(seeds[row] = draw_seed());
      std::ranges::generate(weights.row(0, row), [&] { return stream() & ring_.local_mask(); });
    }
  } while (weights.columns <= kMaxRowsOftenSingular && !starts_at_full_rank(weights));
}

Weights Mixer::draw(Extent extent) {
  Weights weights{extent, std::vector<std::uint64_t>(extent.count * extent.rows), std::nullopt};
  if (weights.seeds.empty()) return weights;
  if (ring_.integers() != nullptr) {
    const Matrices numbers = weights.on_host.emplace(OwnedMatrices::on_host(extent, ring_.local_bits()));
    for (std::size_t m = 0; m < extent.count; ++m)
      draw_short_weights(std::span(weights.seeds).subspan(m * extent.rows, extent.rows), numbers.matrices(m, 1));
    return weights;
  }
  draw_seeds(weights.seeds);
  if (verifier_.signature_bytes() > 0)
    host_backend(device_).random_words(weights.seeds,
                                       weights.on_host.emplace(OwnedMatrices::on_host(extent, kWordBits)));
  return weights;
}

Buffer Weights::on(Queue& queue, Range generations) const {
  if (on_host) return queue.input(on_host->matrices(generations.first, generations.count));
  Buffer weights = queue.allocate({generations.count, extent.rows, extent.columns}, kWordBits);
  queue.random_words(Range{generations.first * extent.rows, generations.count * extent.rows}.of(seeds), weights);
  return weights;
}

OwnedMatrices Mixer::signatures(const Weights& weights, const Matrices& sources) const {
  OwnedMatrices mixed =
      OwnedMatrices::on_host({weights.extent.count, weights.extent.rows, sources.columns}, sources.bits);
  if (weights.on_host && mixed.columns > 0) verifier_.combine(device_, *weights.on_host, sources, mixed);
  return mixed;
}

std::vector<std::size_t> Mixer::shuffled(std::size_t count) {
  std::vector<std::size_t> order(count);
  Philox stream(draw_seed());
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t place = stream() % (i + 1);
    order[i] = order[place];
    order[place] = i;
  }
  return order;
}

void check_packet_count(std::optional<std::size_t> count) {
  if (count > kMaxPacketsPerGeneration) {
    throw InputError("one call makes at most " + std::to_string(kMaxPacketsPerGeneration) +
                     " packets for a generation, not " + std::to_string(count.value_or(0)));
  }
}

}  // namespace hashweave
