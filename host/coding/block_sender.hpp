#pragma once

#include "coding/mixer.hpp"

namespace hashweave {

/// Makes packets from a file's own blocks, for an encoder or for a decoder that has finished them. Each generation is
/// read, hashed and mixed in one pass, straight into its packets.
class BlockSender {
 public:
  /// Fills one matrix with a generation's blocks, or throws if they do not match its digest. Threads call it at once.
  using Load = std::function<void(std::size_t generation, const Matrices& blocks)>;
  /// Prepares to load these generations.
  using Open = std::function<Load(Range)>;
  enum class Reading : std::uint8_t { kRepeatable, kOnce };

  /// The manifest and the mixer must outlive it.
  BlockSender(const Manifest::State& manifest, Mixer& mixer, Device device, Open open, Reading reading);

  /// A manifest for receivers lacks what it takes.
  [[nodiscard]] bool can_send() const {
    return width_ == 0 || manifest_.layout.size == 0 || !manifest_.record.block_signatures.empty();
  }
  /// Has a generation's blocks verified against the manifest before any is sent. In a scheme with signatures, all are.
  void require_check(std::size_t generation) { checked_[generation] = false; }

  struct Order {
    std::size_t first_block, blocks;  // sent as they are
    std::size_t mixtures;
  };
  /// The generations have equally many blocks. An empty order reads and checks them afresh.
  void send(Packets& packets, Range generations, const Order& order);

 private:
  [[nodiscard]] std::optional<Matrices> kept(Range generations) const;
  Matrices keep(Range generations);
  [[nodiscard]] PacketView block_packet(std::size_t generation, std::size_t block) const;
  void check(Range generations, const Matrices& blocks);
  void send_run(Packets& packets, Range generations, const Order& order, const std::optional<Matrices>& loaded);

  const Manifest::State& manifest_;
  Mixer& mixer_;
  Device device_;
  Open open_;
  Reading reading_;
  std::size_t width_;  // of a signature
  std::vector<bool> checked_;
  OwnedMatrices kept_;  // the last blocks that were read whole, for callers who take a few packets at a time
  Range kept_generations_{0, 0};
};

}  // namespace hashweave
