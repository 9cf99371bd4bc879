// The stage that finds which packets would raise a generation's rank. It changes nothing that the receiver holds.
#pragma once

#include "coding/echelon.hpp"
#include "coding/linear_system.hpp"
#include "coding/packet_store.hpp"

namespace hashweave {

/// One generation's part in a batch.
struct Trial {
  std::size_t generation, blocks;
  std::size_t rank;  // before the batch
  std::vector<Packet*> candidates;
  bool may_presume;

  std::optional<Echelon> echelon{};  // of the held packets, if one has been needed
  std::optional<PacketStore::Loaded> held{};
  /// The candidates that are independent of the held packets and of the candidates before them.
  std::vector<Packet*> chosen{};
  enum class Choice : std::uint8_t {
    kPresumed,  // `chosen` is only a guess: the first candidates that there is room for
    kDoubted,   // the guess has failed its test
    kCertain,
  };
  Choice choice = Choice::kCertain;
  std::optional<Echelon> extension{};  // of the chosen packets, if the echelon form chose them

  [[nodiscard]] bool fills() const { return rank + chosen.size() == blocks; }
};

using Trials = std::span<Trial* const>;

/// Random packets are nearly always independent. So where many come at once, the first ones are presumed to be, and one
/// elimination on the device confirms that for many generations. Otherwise an echelon form on the host decides.
struct Independence {
  const PacketCodec& codec;
  PacketStore& store;
  Device device;
  const Natural& prime;

  /// Sets each trial's chosen packets, which may be presumed.
  void choose(Trials trials) const;
  /// Makes each presumed choice certain or doubted.
  void confirm(Trials trials) const;

  /// The held packets and the chosen ones.
  [[nodiscard]] LinearSystem system_of(Trial& trial) const;

 private:
  PacketList held(Trial& trial) const;
  [[nodiscard]] bool presume(Trial& trial) const;
  void choose_exactly(Trials trials) const;
};

/// Adds packets to an echelon form, or to its extension, until the rank is full. Returns the independent ones.
std::vector<Packet*> extend_echelon(const PacketCodec& codec, Backend& backend, const Natural& prime,
                                    const Echelon& held, PacketList packets, Echelon& extension);

/// A generation's verified packets, valid until its list is changed or spilled.
PacketStore::Loaded load_verified(PacketStore& store, std::size_t generation, std::size_t rank);

}  // namespace hashweave
