// How a receiver decides which packets to keep.
#include <ranges>

#include "coding/batches.hpp"
#include "coding/receiver_state.hpp"
#include "devices/host.hpp"

namespace hashweave {

void Receiver::State::accept(PacketList packets) {
  std::vector<Trial> trials;
  for (Packet* const packet : packets) {
    if (!packet->is_bad()) packet->verdict = Verdict::kRedundant;
  }
  for_each_generation(packets, [&](std::size_t generation, PacketList own) {
    const auto [phase, presumption_failed, rank] = generations[generation];
    if (phase != Generation::Phase::kCollecting) return;
    trials.push_back({.generation = generation,
                      .blocks = layout.blocks_in(generation),
                      .rank = rank,
                      .candidates = {std::from_range, own},
                      .may_presume = !presumption_failed});
  });
  // One packet for each of many generations can bring in all that each of them holds.
  const auto bytes_of_trial = [&](std::size_t i) {
    const Trial& trial = trials[i];
    const std::size_t rows = std::min(trial.blocks, trial.rank + trial.candidates.size());
    return rows * trial.blocks * prime.words().size_bytes() + packet_store.bytes_to_load(trial.generation) +
           (rows == trial.blocks ? trial.rank * layout.block_bytes() : 0);
  };
  for_each_batch(trials.size(), kWorkingBytes, bytes_of_trial, [&](std::size_t first, std::size_t count) {
    std::vector<Trial> some(std::from_range, std::span(trials).subspan(first, count) | std::views::as_rvalue);
    judge(some);
    some.clear();
    settle();
    spill();
  });
}

void Receiver::State::judge(std::span<Trial> trials) {
  std::vector<Trial*> open;
  for (Trial& trial : trials) {
    trial.echelon = echelon_store.take(trial.generation);
    open.push_back(&trial);
  }
  independence().choose(open);
  solve_first(open);
  verify_chosen(open);
  keep(open);
}

// Only the chosen packets are verified. A forged one may have taken the place of an honest one, and there the rest are
// verified too, and the choice is made again among the good.
void Receiver::State::verify_chosen(Trials trials) {
  const auto verify_new = [&](Trials some, std::vector<Packet*> Trial::* part) {
    std::vector<Packet*> packets;
    for (const Trial* trial : some)
      std::ranges::remove_copy_if(trial->*part, std::back_inserter(packets), &Packet::verified);
    verify_packets(manifest.state(), device, packets);
    for (Packet* const packet : packets) packet->verified = true;
  };
  for (std::vector<Trial*> open(std::from_range, trials); !open.empty(); independence().choose(open)) {
    // A card tests while the payloads are on their way to it. The host waits, in case a forgery changes the choice.
    if (!device.backend().keeps_on_host()) independence().confirm(open);
    verify_new(open, &Trial::chosen);
    std::vector<Trial*> spoiled, standing, undecided;
    for (Trial* const trial : open) {
      // What is left of independent packets is independent, so with no others to try there is no need to choose again.
      const bool has_alternatives = trial->chosen.size() < trial->candidates.size() || trial->extension;
      const bool had_bad = std::erase_if(trial->chosen, std::mem_fn(&Packet::is_bad)) > 0;
      if (had_bad) spoiled.push_back(trial);
      if (had_bad && trial->rank > 0) generations[trial->generation].presumption_failed = true;
      if (trial->chosen.empty()) trial->choice = Trial::Choice::kCertain;
      (had_bad && has_alternatives ? undecided : standing).push_back(trial);
    }
    independence().confirm(standing);
    for (Trial* const trial : standing) {
      if (trial->choice != Trial::Choice::kDoubted) continue;
      trial->may_presume = false;
      undecided.push_back(trial);
    }
    std::ranges::sort(undecided, {}, &Trial::generation);
    bad_packets += spoiled.size();
    verify_new(spoiled, &Trial::candidates);
    for (Trial* const trial : spoiled) std::erase_if(trial->candidates, std::mem_fn(&Packet::is_bad));
    open = std::move(undecided);
  }
}

// The ranks change only after all the copies have been made, so running out of memory leaves each generation as it was.
void Receiver::State::keep(Trials trials) {
  std::vector<PacketStore::Edit> edits;
  for (const Trial* trial : trials) {
    if (!trial->chosen.empty() || waiting.contains(trial->generation))
      edits.push_back({trial->generation, trial->rank, trial->chosen});
  }
  packet_store.edit(edits);
  for (const Trial* trial : trials) {
    for (Packet* const packet : trial->chosen) packet->verdict = Verdict::kAccepted;
    waiting.erase(trial->generation);
    generations[trial->generation].rank += trial->chosen.size();
    if (trial->fills()) fill(trial->generation, Generation::Phase::kFull);
  }
  std::vector<Trial*> growing;
  for (Trial* const trial : trials) {
    if (generations[trial->generation].rank == 0) {
      drop(trial->generation);
    } else if (trial->fills()) {
      echelon_store.erase(trial->generation);
    } else if (trial->echelon && trial->extension) {
      growing.push_back(trial);
    }
  }
  // NOLINTBEGIN(bugprone-unchecked-optional-access): only trials that have both are in the list
  parallel_for(growing.size(), layout.blocks * layout.blocks * 4, [&](std::size_t i) {
    growing[i]->echelon->absorb(host_backend(device), prime, *growing[i]->extension);
  });
  for (Trial* const trial : growing) echelon_store.put(trial->generation, std::move(*trial->echelon));
  // NOLINTEND(bugprone-unchecked-optional-access)
}

// An echelon form is needed again for every packet, and a payload only at the end. Packets that wait are often
// shuffled, and then lie in many small blocks that malloc keeps after they are freed, so they get only half the memory.
void Receiver::State::spill() {
  echelon_store.spill(memory_bytes / 2);
  packet_store.spill(waiting.empty() ? memory_bytes - echelon_store.bytes_in_memory() : memory_bytes / 2);
}

std::size_t Receiver::State::accept_when_enough(PacketList packets, Tally& tally) {
  const auto room_in = [&](std::size_t generation) {
    return layout.blocks_in(generation) - packet_store.count(generation);
  };
  const auto must_wait = [&](std::size_t generation, std::size_t count) {
    return generations[generation].phase == Generation::Phase::kCollecting &&
           (waiting.contains(generation) || count < room_in(generation));
  };
  std::vector<Packet*> early, at_once;
  for_each_generation(packets, [&](std::size_t generation, PacketList own) {
    (must_wait(generation, own.size()) ? early : at_once).append_range(own);
  });
  check_ranges(codec, early);
  std::erase_if(early, std::mem_fn(&Packet::is_bad));

  std::vector<PacketStore::Edit> edits;
  std::vector<std::size_t> ready;
  std::size_t put_aside = 0;
  for_each_generation(early, [&](std::size_t generation, PacketList own) {
    const std::size_t count = std::min(own.size(), room_in(generation));
    edits.push_back({generation, packet_store.count(generation), own.first(count)});
    for (Packet* const packet : own.first(count)) packet->verdict = Verdict::kRedundant;
    at_once.append_range(own.subspan(count));
    if (count == room_in(generation)) ready.push_back(generation);
    waiting.insert(generation);
    put_aside += count;
  });
  packet_store.edit(edits);
  spill();
  accept_waiting(ready, tally);
  std::ranges::stable_sort(at_once, {}, &Packet::generation);
  accept(at_once);
  return put_aside;
}

void Receiver::State::accept_waiting(std::span<const std::size_t> ready, Tally& tally) {
  const auto bytes_in = [&](std::size_t i) { return packet_store.count(ready[i]) * codec.row_layout().bytes(); };
  for_each_batch(ready.size(), kWorkingBytes, bytes_in, [&](std::size_t first, std::size_t count) {
    std::vector<PacketStore::Loaded> lists;
    std::vector<Packet*> stored;
    for (const std::size_t generation : ready.subspan(first, count)) {
      lists.push_back(packet_store.load(generation, generations[generation].rank, packet_store.count(generation)));
      stored.append_range(lists.back().packets);
    }
    const ParsedBatch batch(manifest.state(), stored);
    check_ranges(codec, batch.packets());  // keeping some of them overwrites the others
    accept(batch.packets());
    for (const Verdict verdict : batch.conclude()) ++tally[verdict];
    // Where every packet was malformed, nothing has removed them yet.
    for (const std::size_t generation : ready.subspan(first, count)) {
      const PacketStore::Edit none{generation, generations[generation].rank, {}};
      if (waiting.contains(generation)) none.kept == 0 ? drop(generation) : packet_store.edit({&none, 1});
      waiting.erase(generation);
    }
  });
}

}  // namespace hashweave
