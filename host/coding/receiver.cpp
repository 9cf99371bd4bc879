#include <utility>

#include "coding/receiver_state.hpp"
#include "format/packet_writer.hpp"

namespace hashweave {
namespace {

template <class Work>
auto while_open(auto& state, const Work& work) {
  const std::scoped_lock lock(state.mutex);
  state.require_open();
  return work();
}

}  // namespace

Receiver::State::State(Manifest its_manifest, const CodingOptions& options, const SpillOptions& spilling)
    : manifest(std::move(its_manifest)),
      device(options.device),
      mixer(manifest.state(), options),
      memory_bytes(spilling.memory_bytes),
      packet_store(codec, spilling.directory),
      echelon_store(codec.row_layout().blocks, prime.bits(), spilling.directory),
      generations(manifest.generations()) {
  filled.reserve(manifest.generations());
}

void Receiver::State::fill(std::size_t generation, Generation::Phase phase) {
  generations[generation] = {.phase = phase, .rank = static_cast<std::uint32_t>(layout.blocks_in(generation))};
  filled.push_back(generation);
}

void Receiver::State::drop(std::size_t generation) {
  waiting.erase(generation);
  packet_store.erase(generation);
  echelon_store.erase(generation);
}

std::vector<Verdict> Receiver::add(std::span<const ByteView> packets) {
  return while_open(*state_, [&] {
    Tally earlier;
    state_->settle();
    state_->accept_all_waiting(earlier);
    return judge_in_batches(state_->manifest, packets, [&](PacketList batch) { state_->accept(batch); });
  });
}

Tally Receiver::offer(std::span<const ByteView> packets) {
  return while_open(*state_, [&] {
    Tally tally;
    state_->settle();
    std::size_t put_aside = 0;
    const auto judge = [&](PacketList batch) { put_aside += state_->accept_when_enough(batch, tally); };
    for (const Verdict verdict : judge_in_batches(state_->manifest, packets, judge)) ++tally[verdict];
    tally[Verdict::kRedundant] -= put_aside;
    return tally;
  });
}

Tally Receiver::flush() {
  return while_open(*state_, [&] {
    Tally tally;
    state_->settle();
    state_->accept_all_waiting(tally);
    return tally;
  });
}

Packets Receiver::packets(Generations generations, std::optional<std::size_t> count, Packets into) {
  State& state = *state_;
  state.layout.check_generations(generations.begin, generations.end);
  check_packet_count(count);
  return while_open(state, [&] {
    // Held generations go together whatever their ranks, and finished ones if they have equally many blocks.
    const auto kind = [&](std::size_t generation) {
      return state.holds(generation) ? SIZE_MAX : state.generations[generation].rank;
    };
    for_each_alike({generations.begin, generations.end - generations.begin}, kind, [&](Range alike) {
      if (state.holds(alike.first)) return state.send_held(into, alike, count);
      if (const std::size_t rank = kind(alike.first); rank > 0) state.send_finished(into, alike, count.value_or(rank));
    });
    return std::move(into);
  });
}

Packets Receiver::snapshot() const {
  State& state = *state_;
  return while_open(state, [&] {
    Packets packets;
    for (std::size_t generation = 0; generation < state.generations.size(); ++generation) {
      if (state.holds(generation)) {
        const PacketStore::Loaded held = state.held(generation);
        std::vector<PacketView> views;
        for (const Packet* packet : held.packets) views.push_back(*packet);
        append_packets(state.codec, std::move(views), packets);
      } else if (state.generations[generation].rank > 0) {
        state.send_finished(packets, {generation, 1}, std::nullopt);
      }
    }
    return packets;
  });
}

const Manifest& Receiver::manifest() const { return state_->manifest; }

std::size_t Receiver::rank(std::size_t generation) const {
  state_->layout.check_generations(generation, generation + 1);
  const std::scoped_lock lock(state_->mutex);
  return state_->generations[generation].rank;
}

std::vector<std::size_t> Receiver::take_filled() {
  const std::scoped_lock lock(state_->mutex);
  const auto fresh = std::span(state_->filled).subspan(std::exchange(state_->filled_taken, state_->filled.size()));
  return {fresh.begin(), fresh.end()};
}

}  // namespace hashweave
