#include "coding/mixer.hpp"
#include "coding/receiver_state.hpp"

namespace hashweave {

struct Recoder::Mixing : State {
  Mixing(const Manifest& its_manifest, const CodingOptions& options)
      : State(its_manifest, options.device), mixer(order, options) {}

  Mixer mixer;
};

Recoder::Recoder(const Manifest& manifest, const CodingOptions& options)
    : Receiver(std::make_shared<Mixing>(manifest, options)) {}

Packets Recoder::packets(Generations generations, std::optional<std::size_t> count) {
  auto& self = static_cast<Mixing&>(state());
  self.layout.check_generations(generations.begin, generations.end);
  check_packet_count(count);
  const std::scoped_lock lock(self.mutex);
  Packets packets;
  for (auto entry = self.held.lower_bound(generations.begin); entry != self.held.lower_bound(generations.end);
       ++entry) {
    const auto& [generation, held] = *entry;
    if (held.echelon.rank() == 0) continue;
    self.append_rows(packets, generation, self.mixer.mix(self.rows_of(held), count.value_or(held.echelon.rank())).rows);
  }
  return packets;
}

void Recoder::release(std::size_t generation) {
  State& self = state();
  self.layout.check_generations(generation, generation + 1);
  const std::scoped_lock lock(self.mutex);
  self.held.erase(generation);
  self.closed[generation] = true;
}

}  // namespace hashweave
