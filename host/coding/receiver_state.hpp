#pragma once

#include <mutex>
#include <set>

#include "base/locks.hpp"
#include "coding/independence.hpp"
#include "coding/mixer.hpp"
#include "coding/parsed_batch.hpp"
#include "coding/spill_store.hpp"

namespace hashweave {

struct Receiver::State {
  State(Manifest its_manifest, const CodingOptions& options, const SpillOptions& spilling);
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  virtual ~State() = default;

  /// Gives these ascending rows their verdicts, and keeps the valid ones that are new. A generation changes only once
  /// all its rows have theirs.
  void accept(const ParsedBatch& batch, std::span<const std::size_t> rows);
  /// As accept(), but rows that cannot yet fill their generation are put aside unchecked.
  void accept_when_enough(const ParsedBatch& batch, Tally& tally);
  void accept_waiting(std::span<const std::size_t> generations, Tally& tally);
  void accept_all_waiting(Tally& tally) { accept_waiting(std::vector(waiting.begin(), waiting.end()), tally); }

  /// Called after each batch, and before the first, to finish what a failed call left undone.
  virtual void settle() {}
  /// Adds `count` packets for a generation that is full but no longer held; without a count, its blocks as they are.
  virtual void send_finished(Packets& /*packets*/, std::size_t /*generation*/, std::optional<std::size_t> /*count*/) {}
  /// Throws InputError if the receiver has been closed.
  virtual void require_open() const {}

  void send(Packets& packets, std::size_t generation, std::size_t count);
  void append_rows(Packets& packets, std::size_t generation, const Rows& rows) const;
  void drop(std::size_t generation);

  /// A generation's verified packets, valid until the next is kept.
  struct Held : Rows {
    OwnedMatrices storage;
  };
  [[nodiscard]] Held held(std::size_t generation) const;
  [[nodiscard]] bool holds(std::size_t generation) const {
    return ranks[generation] > 0 && packet_store.size(generation) > 0;
  }
  [[nodiscard]] Echelon echelon_of(std::size_t generation) const;

  /// For arithmetic modulo `prime`, which never goes to a GPU if it is a secret.
  [[nodiscard]] Backend& solver() const {
    return (ring.integers() == nullptr || !device.backend().is_gpu() ? device : Device("cpu")).backend();
  }

  Manifest manifest;
  const Layout& layout = manifest.state().layout;
  const CodingRing& ring = manifest.state().ring;
  const RowLayout& row_layout = manifest.state().codec.row_layout();
  Natural prime = ring.draw_prime();
  Device device;
  Mixer mixer;
  InterruptibleMutex mutex;
  std::size_t memory_bytes;
  SpillStore packet_store;   // as many verified rows as the rank, and then those that wait
  SpillStore echelon_store;  // the tableau, and then the pivots
  std::set<std::size_t> waiting;
  std::vector<std::uint32_t> ranks;

  std::vector<bool> closed;         // takes no more packets
  std::vector<std::size_t> filled;  // every generation of full rank, in the order it got there
  std::size_t filled_taken = 0;

 private:
  void try_and_keep(const ParsedBatch& batch, const Matrices& coefficients, std::span<Trial> trials);
  void keep(const ParsedBatch& batch, const Trial& trial);
  void spill();
};

}  // namespace hashweave
