#include "coding/independence.hpp"

#include "base/threads.hpp"
#include "compute/integer_matrices.hpp"
#include "devices/host.hpp"

namespace hashweave {
namespace {

// Rows enter an echelon form so many at a time. More would make the products faster, but the elimination longer.
constexpr std::size_t kBandRows = 32;
// Fewer packets than this do not repay testing the held ones again.
constexpr std::size_t kMinPresumedPackets = 16;

}  // namespace

PacketStore::Loaded load_verified(PacketStore& store, std::size_t generation, std::size_t rank) {
  PacketStore::Loaded loaded = store.load(generation, 0, rank);
  if (std::ranges::any_of(loaded.packets, &Packet::is_bad))
    throw InputError("the file that holds the packets of generation " + std::to_string(generation) +
                     " has been changed");
  for (Packet* const packet : loaded.packets) packet->range_checked = true;
  return loaded;
}

std::vector<Packet*> extend_echelon(const PacketCodec& codec, Backend& backend, const Natural& prime,
                                    const Echelon& held, PacketList packets, Echelon& extension) {
  std::vector<Packet*> independent, band;
  const auto add_band = [&] {
    if (band.empty()) return;
    OwnedMatrices rows = read_coefficients(codec, band);
    if (codec.ring().integers() != nullptr) rows = residues(rows, prime);
    if (held.rank() > 0) rows = held.reduced(backend, prime, rows);
    const std::vector<bool> is_new = extension.add(backend, prime, rows);
    for (std::size_t i = 0; i < band.size(); ++i) {
      if (is_new[i]) independent.push_back(band[i]);
    }
    band.clear();
  };
  const auto role_of = [&](std::size_t block) {
    return held.role(block) == Echelon::Role::kFree ? extension.role(held.position(block)) : held.role(block);
  };
  for (Packet* const packet : packets) {
    if (extension.free_count() == 0) break;
    if (packet->is_uncoded() && role_of(packet->index_or_seed) == Echelon::Role::kFree) add_band();
    const Echelon::Role role = packet->is_uncoded() ? role_of(packet->index_or_seed) : Echelon::Role::kSolved;
    if (role == Echelon::Role::kFree) {
      extension.add_unit(held.position(packet->index_or_seed));
      independent.push_back(packet);
    } else if (role == Echelon::Role::kSolved) {
      band.push_back(packet);
      if (band.size() == kBandRows) add_band();
    }
  }
  add_band();
  return independent;
}

PacketList Independence::held(Trial& trial) const {
  if (!trial.held) trial.held = load_verified(store, trial.generation, trial.rank);
  return trial.held->packets;
}

LinearSystem Independence::system_of(Trial& trial) const {
  return {trial.generation, trial.blocks, held(trial), trial.chosen};
}

// The rank at least doubles with each test of a generation, so all its tests together cost little more than the last.
bool Independence::presume(Trial& trial) const {
  const std::size_t room = trial.blocks - trial.rank;
  if (!trial.may_presume || trial.echelon || codec.ring().integers() != nullptr ||
      trial.candidates.size() < std::min(room, std::max(trial.rank, kMinPresumedPackets)))
    return false;
  std::vector<bool> known(trial.blocks);
  const auto is_new = [&](const Packet* packet) {
    if (!packet->is_uncoded()) return true;
    const bool seen = known[packet->index_or_seed];
    known[packet->index_or_seed] = true;
    return !seen;
  };
  std::ranges::for_each(held(trial), is_new);
  for (Packet* const packet : trial.candidates) {
    if (trial.chosen.size() < room && is_new(packet)) trial.chosen.push_back(packet);
  }
  // Repeats of uncoded blocks must not make the receiver test all that it holds again and again.
  return trial.fills() || trial.chosen.size() >= trial.rank;
}

void Independence::choose(Trials trials) const {
  std::vector<Trial*> exact;
  for (Trial* const trial : trials) {
    trial->chosen.clear();
    trial->choice = presume(*trial) ? Trial::Choice::kPresumed : Trial::Choice::kCertain;
    if (trial->choice == Trial::Choice::kCertain) exact.push_back(trial);
  }
  choose_exactly(exact);
}

void Independence::choose_exactly(Trials trials) const {
  std::size_t products = 0;
  for (Trial* const trial : trials) {
    if (!trial->echelon) held(*trial);
    products += trial->candidates.size() * trial->blocks * (trial->rank + trial->candidates.size());
  }
  if (trials.empty()) return;
  Backend& backend = host_backend(device);
  parallel_for(trials.size(), 5000 + 2 * products / trials.size(), [&](std::size_t i) {
    Trial& trial = *trials[i];
    if (!trial.echelon) {
      Echelon built(trial.blocks, prime.bits());
      extend_echelon(codec, backend, prime, Echelon(built), held(trial), built);
      trial.echelon = std::move(built);
    }
    trial.extension.emplace(trial.echelon->free_count(), prime.bits());
    trial.chosen = extend_echelon(codec, backend, prime, *trial.echelon, trial.candidates, *trial.extension);
  });
}

void Independence::confirm(Trials trials) const {
  std::vector<Trial*> presumed;
  std::vector<LinearSystem> systems;
  std::ranges::copy_if(trials, std::back_inserter(presumed),
                       [](const Trial* trial) { return trial->choice == Trial::Choice::kPresumed; });
  for (Trial* const trial : presumed) systems.push_back(system_of(*trial));
  for_each_stack(systems, [&](Systems stack) {
    const std::size_t bytes = stack.front()->blocks() * codec.row_layout().bytes();
    const std::size_t coded = stack.back()->coded;
    const auto test = [&](Queue& queue, Range share) {
      queue_elimination(queue, codec, Goal::kPivots, share.of(stack));
      if (!queue.keeps_buffers()) return;
      // The payloads are verified next, and cross to the card while it eliminates.
      queue.split(share.count, bytes, [&](Queue& slice_queue, Range slice) {
        std::vector<Packet*> chosen;
        for (const LinearSystem* system : slice.of(share.of(stack)))
          chosen.append_range(presumed[system - systems.data()]->chosen);
        gather_payloads(slice_queue, codec, chosen);
      });
    };
    device.backend().run(stack.size(), {.bytes = bytes, .nanoseconds = coded * (2000 + coded * coded)}, test);
  });
  for (std::size_t i = 0; i < systems.size(); ++i)
    presumed[i]->choice = systems[i].has_diagonal_pivots ? Trial::Choice::kCertain : Trial::Choice::kDoubted;
}

}  // namespace hashweave
