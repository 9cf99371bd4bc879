// How a receiver decides which packets to keep.
#include "coding/receiver_state.hpp"
#include "coding/source_blocks.hpp"
#include "compute/integer_matrices.hpp"

namespace hashweave {
namespace {

// Calls visit(generation, its rows) for ascending rows.
template <class Visit>
void for_each_generation(const ParsedBatch& batch, std::span<const std::size_t> rows, const Visit& visit) {
  while (!rows.empty()) {
    const std::size_t generation = batch.generation(rows.front());
    const std::span own(rows.begin(), std::ranges::partition_point(
                                          rows, [&](std::size_t row) { return batch.generation(row) == generation; }));
    visit(generation, own);
    rows = rows.subspan(own.size());
  }
}

}  // namespace

void Receiver::State::accept(const ParsedBatch& batch, std::span<const std::size_t> rows) {
  for (const std::size_t row : rows) batch.verdict(row) = Verdict::kRedundant;
  const Matrices& received = batch.numbers().coefficients;
  const OwnedMatrices coefficients =
      ring.integers() == nullptr ? OwnedMatrices{received, nullptr} : residues(received, prime);

  // One packet for each of many generations brings in the whole echelon form of each.
  std::vector<Trial> trials;
  std::size_t bytes = 0;
  const auto finish_trials = [&] {
    try_and_keep(batch, coefficients, trials);
    trials.clear();
    bytes = 0;
    settle();
    spill();
  };
  for_each_generation(batch, rows, [&](std::size_t generation, std::span<const std::size_t> own) {
    if (closed[generation]) return;
    const std::size_t blocks = layout.blocks_in(generation);
    trials.push_back({generation, blocks, {own.begin(), own.end()}, {}, {}});
    bytes += std::min(blocks, ranks[generation] + own.size()) * blocks * prime.words().size_bytes();
    if (bytes >= kWorkingBytes / 2) finish_trials();
  });
  if (!trials.empty()) finish_trials();
}

void Receiver::State::try_and_keep(const ParsedBatch& batch, const Matrices& coefficients, std::span<Trial> trials) {
  const auto run = [&](const std::vector<Trial*>& some) {
    for (Trial* trial : some) {
      trial->echelon = echelon_of(trial->generation);
      trial->chosen.clear();
    }
    run_trials(solver(), prime, coefficients, some);
  };
  const auto is_polluted = [&](std::size_t row) { return batch.verdict(row) == Verdict::kPolluted; };

  // Only the packets that would raise the rank are verified.
  std::vector<Trial*> all;
  std::vector<std::size_t> unchecked;
  for (Trial& trial : trials) all.push_back(&trial);
  run(all);
  for (const Trial& trial : trials) std::ranges::copy(trial.chosen, std::back_inserter(unchecked));
  batch.verify(device, unchecked);

  // A forged packet may have taken the place of an honest one. There, verify the rest and choose again among the good.
  std::vector<Trial*> spoiled;
  unchecked.clear();
  for (Trial& trial : trials) {
    if (std::ranges::none_of(trial.chosen, is_polluted)) continue;
    spoiled.push_back(&trial);
    std::ranges::set_difference(trial.candidates, trial.chosen, std::back_inserter(unchecked));
  }
  batch.verify(device, unchecked);
  for (Trial* trial : spoiled) std::erase_if(trial->candidates, is_polluted);
  run(spoiled);

  for (const Trial& trial : trials) keep(batch, trial);
}

// The rank changes last, so running out of memory leaves the generation's verified packets as they were.
void Receiver::State::keep(const ParsedBatch& batch, const Trial& trial) {
  const std::size_t generation = trial.generation;
  std::vector<std::span<const Word>> rows;
  rows.reserve(trial.chosen.size());
  for (const std::size_t row : trial.chosen) rows.emplace_back(batch.words(row));
  packet_store.replace(generation, ranks[generation] * row_layout.words(), rows);
  waiting.erase(generation);
  if (ranks[generation] + rows.size() == 0) packet_store.erase(generation);
  if (rows.empty()) return;

  const auto& [tableau, pivots] = trial.echelon;
  echelon_store.replace(generation, 0, {{tableau, {reinterpret_cast<const Word*>(pivots.data()), pivots.size()}}});
  for (const std::size_t row : trial.chosen) batch.verdict(row) = Verdict::kAccepted;
  ranks[generation] = pivots.size();
  if (pivots.size() == trial.blocks) {
    closed[generation] = true;
    filled.push_back(generation);
  }
}

// An echelon form is needed again for every packet, and a payload only at the end.
void Receiver::State::spill() {
  packet_store.spill(memory_bytes / 2);
  echelon_store.spill(memory_bytes / 2);
}

void Receiver::State::accept_when_enough(const ParsedBatch& batch, Tally& tally) {
  const std::size_t row_words = row_layout.words();
  std::vector<std::size_t> ready;
  std::vector<std::size_t> at_once;
  for_each_generation(batch, batch.rows(), [&](std::size_t generation, std::span<const std::size_t> own) {
    const bool waits = waiting.contains(generation);
    const std::size_t stored = waits ? packet_store.size(generation) / row_words : ranks[generation];
    const std::size_t room = layout.blocks_in(generation) - stored;
    if (!closed[generation] && (waits || own.size() < room)) {
      std::vector<std::span<const Word>> rows;
      for (; !own.empty() && rows.size() < room; own = own.subspan(1)) rows.emplace_back(batch.words(own.front()));
      packet_store.replace(generation, stored * row_words, rows);
      waiting.insert(generation);
      if (rows.size() == room) ready.push_back(generation);
    }
    at_once.insert(at_once.end(), own.begin(), own.end());
  });
  spill();
  accept_waiting(ready, tally);
  accept(batch, at_once);
  for (const std::size_t row : at_once) ++tally[batch.verdict(row)];
}

void Receiver::State::accept_waiting(std::span<const std::size_t> generations, Tally& tally) {
  const std::size_t row_words = row_layout.words();
  const std::size_t most_bytes = row_layout.blocks * row_words * sizeof(Word);
  for_each_run(generations.size(), kWorkingBytes / 2 / (most_bytes + 1), [&](std::size_t first, std::size_t count) {
    const auto run = generations.subspan(first, count);
    std::vector<std::size_t> row_generations;
    const auto stored_rows = [&](std::size_t generation) {
      return std::min(packet_store.size(generation) / row_words, layout.blocks_in(generation));
    };
    for (const std::size_t generation : run)
      row_generations.insert(row_generations.end(), stored_rows(generation) - ranks[generation], generation);
    const OwnedMatrices rows = OwnedMatrices::on_host({1, row_generations.size(), row_words}, kWordBits);
    Word* next = rows.data;
    for (const std::size_t generation : run) {
      const OwnedMatrices words =
          packet_store.read(generation, ranks[generation] * row_words, stored_rows(generation) * row_words);
      next = std::ranges::copy(words.all_words(), next).out;
    }
    std::vector<Verdict> verdicts(rows.rows);
    const ParsedBatch batch(manifest.state(), rows, std::move(row_generations), verdicts);
    accept(batch, batch.rows());
    for (const std::size_t generation : run) waiting.erase(generation);
    for (const Verdict verdict : verdicts) ++tally[verdict];
  });
}

}  // namespace hashweave
