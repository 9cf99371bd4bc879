// A receiver passes each batch through these stages:
//
//   parse -> choose the packets that raise the rank -> verify them -> keep them -> solve, or mix
//                          \-> solve first, in a decoder
#pragma once

#include <mutex>
#include <set>

#include "base/locks.hpp"
#include "coding/echelon_store.hpp"
#include "coding/independence.hpp"
#include "coding/mixer.hpp"
#include "coding/parsed_batch.hpp"

namespace hashweave {

struct Generation {
  enum class Phase : std::uint8_t {
    kCollecting,
    kFull,      // all its packets are held
    kFinished,  // a decoder has stored its bytes
    kReleased,  // a relay has dropped it
  };

  Phase phase = Phase::kCollecting;
  bool presumption_failed = false;  // from then on it keeps an echelon form, so that each forgery costs little
  std::uint32_t rank = 0;
};

struct Receiver::State {
  State(Manifest its_manifest, const CodingOptions& options, const SpillOptions& spilling);
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  virtual ~State() = default;

  /// Gives packets in order of generation their verdicts, and keeps the valid ones that are new. A generation changes
  /// only once all its packets have theirs.
  void accept(PacketList packets);
  /// As accept(), but packets that cannot yet fill their generation are put aside unchecked. They stay kRedundant, and
  /// are counted in the result. Packets that were waiting and now get a verdict are added to the tally.
  std::size_t accept_when_enough(PacketList packets, Tally& tally);
  void accept_waiting(std::span<const std::size_t> ready, Tally& tally);
  void accept_all_waiting(Tally& tally) { accept_waiting(std::vector(std::from_range, waiting), tally); }

  /// Finishes some of the trials without verifying their packets, and removes those from the list.
  virtual void solve_first(std::vector<Trial*>& /*trials*/) {}
  /// Called after each batch, and before the first, to finish what a failed call left undone.
  virtual void settle() {}
  /// Adds `count` packets for each of these generations, which are full but no longer held. Without a count it adds
  /// their blocks as they are.
  virtual void send_finished(Packets& /*packets*/, Range /*range*/, std::optional<std::size_t> /*count*/) {}
  /// Throws InputError if the receiver has been closed.
  virtual void require_open() const {}

  /// Adds `count` mixtures for each of these generations, or as many as its rank.
  void send_held(Packets& packets, Range range, std::optional<std::size_t> count);
  /// Marks a generation as having its full rank.
  void fill(std::size_t generation, Generation::Phase phase);
  void drop(std::size_t generation);

  [[nodiscard]] bool holds(std::size_t generation) const {
    return generations[generation].rank > 0 && packet_store.count(generation) > 0;
  }
  [[nodiscard]] PacketStore::Loaded held(std::size_t generation) {
    return load_verified(packet_store, generation, generations[generation].rank);
  }
  [[nodiscard]] Independence independence() { return {codec, packet_store, device, prime}; }

  Manifest manifest;
  const Layout& layout = manifest.state().layout;
  const PacketCodec& codec = manifest.state().codec;
  Natural prime = codec.ring().draw_prime();
  Device device;
  Mixer mixer;
  InterruptibleMutex mutex;
  std::size_t memory_bytes;
  PacketStore packet_store;  // as many verified packets as the rank, and then those that wait
  EchelonStore echelon_store;
  std::vector<Generation> generations;
  std::set<std::size_t> waiting;    // the generations that have packets that wait
  std::vector<std::size_t> filled;  // every generation of full rank, in the order it got there
  std::size_t filled_taken = 0;
  std::uint64_t bad_packets = 0;  // that verification has found so far

 private:
  void judge(std::span<Trial> trials);
  void verify_chosen(Trials trials);
  void keep(Trials trials);
  void spill();
};

}  // namespace hashweave
