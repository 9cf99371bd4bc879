// Puts the numbers of packets on a queue, with as few copies as can be.
#pragma once

#include "format/packet_format.hpp"

namespace hashweave {

/// A row of a buffer that a card may still hold.
struct KeptRow {
  std::shared_ptr<KeptBuffer> buffer;
  std::size_t row = 0;
};

/// A packet on its way through a receiver.
struct Packet : PacketView {
  Verdict verdict = Verdict::kAccepted;
  /// Whether its payload's range has been checked. That waits until the payload is first read for another reason.
  bool range_checked = false;
  bool verified = false;  // whether it has been through verification, whatever the outcome
  KeptRow kept_coefficients{}, kept_payload{};

  [[nodiscard]] bool is_bad() const { return verdict == Verdict::kPolluted || verdict == Verdict::kMalformed; }
};

using PacketList = std::span<Packet* const>;

/// Each gives one matrix with a row for each packet. Rows that the card has kept do not cross the link again, and the
/// card is asked to keep the others. A payload that is out of range makes its packet kMalformed, and reads as zeros.
Buffer gather_payloads(Queue& queue, const PacketCodec& codec, PacketList packets);
/// The numbers are no wider than these packets need, and there are as many as a full generation has blocks.
Buffer gather_coefficients(Queue& queue, const PacketCodec& codec, PacketList packets);

/// These give rows in host memory.
OwnedMatrices read_payloads(const PacketCodec& codec, PacketList packets);
OwnedMatrices read_coefficients(const PacketCodec& codec, PacketList packets);
OwnedMatrices read_signatures(const PacketCodec& codec, PacketList packets);

/// Checks the ranges that are still unchecked.
void check_ranges(const PacketCodec& codec, PacketList packets);
/// A bound on the length of the packets' coefficients.
unsigned coefficient_bits(PacketList packets);

/// The payloads as the rows of one matrix, if they are evenly spaced and laid out as in row_layout().
std::optional<Matrices> as_matrix(const PacketCodec& codec, std::size_t count,
                                  const std::function<const PacketView&(std::size_t)>& packet);

}  // namespace hashweave
