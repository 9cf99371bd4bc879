#include "coding/mixer.hpp"

#include "hashweave/error.hpp"
#include "system/crypto.hpp"

namespace hashweave {

Mixer::Mixer(Natural order, const CodingOptions& options) : order_(std::move(order)), device_(options.device) {
  if (options.seed) repeatable_.emplace(*options.seed);
}

std::uint64_t Mixer::draw_seed() {
  if (!repeatable_) return crypto::random_seed();
  const std::uint64_t low = (*repeatable_)();
  return std::uint64_t{(*repeatable_)()} << kWordBits | low;
}

Mixer::Mixed Mixer::mix(const Matrices& sources, std::size_t count) {
  Mixed mixed{std::vector<std::uint64_t>(sources.count * count),
              OwnedMatrices::on_host({sources.count, count, sources.columns}, order_.bits())};
  if (count == 0) return mixed;
  for (std::uint64_t& seed : mixed.seeds) {
    do seed = draw_seed();
    while (Philox(seed)() == 0);
  }
  Backend& backend = device_.backend();
  const OwnedMatrices coefficients = backend.allocate({sources.count, count, sources.rows}, kWordBits);
  backend.random_words(mixed.seeds, coefficients);
  backend.product(order_, coefficients, sources, mixed.rows, false);
  return mixed;
}

void check_packet_count(std::optional<std::size_t> count) {
  if (count > kMaxPacketsPerGeneration) {
    throw InputError("one call makes at most " + std::to_string(kMaxPacketsPerGeneration) +
                     " packets for a generation, not " + std::to_string(count.value_or(0)));
  }
}

}  // namespace hashweave
