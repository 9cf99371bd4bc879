// The first stage of a receiver: from bytes to packets, which stay where they lie.
#pragma once

#include <functional>

#include "coding/manifest_state.hpp"
#include "format/gathering.hpp"

namespace hashweave {

class ParsedBatch {
 public:
  ParsedBatch(const Manifest::State& manifest, std::span<const ByteView> packets);
  /// From packets that had been stored, which are checked as if they had just arrived.
  ParsedBatch(const Manifest::State& manifest, PacketList stored);
  ParsedBatch(const ParsedBatch&) = delete;
  ParsedBatch& operator=(const ParsedBatch&) = delete;
  ~ParsedBatch() = default;

  /// Those that are well formed as far as is known, in order of generation and then of arrival. They start as
  /// kAccepted.
  [[nodiscard]] PacketList packets() const { return sorted_; }
  /// Checks the ranges that no later stage has, and gives a verdict for each packet that came.
  [[nodiscard]] std::vector<Verdict> conclude() const;

 private:
  void screen_and_sort();

  const Manifest::State& manifest_;
  std::vector<Packet> all_;
  std::vector<Packet*> sorted_;
};

/// Parses the packets a bounded number at a time and hands each batch to `judge`, which may change their verdicts.
std::vector<Verdict> judge_in_batches(const Manifest& manifest, std::span<const ByteView> packets,
                                      const std::function<void(PacketList)>& judge);

/// Makes the invalid packets kPolluted or kMalformed. They are in order of generation.
void verify_packets(const Manifest::State& manifest, Device device, PacketList packets);

/// Calls visit(generation, its packets) for packets in order of generation.
template <class Visit>
void for_each_generation(PacketList packets, const Visit& visit) {
  for_each_alike(
      {0, packets.size()}, [&](std::size_t i) { return packets[i]->generation; },
      [&](Range own) { visit(std::size_t{packets[own.first]->generation}, own.of(packets)); });
}

}  // namespace hashweave
