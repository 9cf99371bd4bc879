#pragma once

#include "format/packet_format.hpp"

namespace hashweave {

/// Adds packets to a batch. Each is written once, in any order and from any thread, where it will stay.
class PacketWriter {
 public:
  /// The drafts have all but their payloads. Their memory, the codec and `packets` must outlive the writer.
  PacketWriter(const PacketCodec& codec, Packets& packets, std::vector<PacketView> drafts);

  [[nodiscard]] PacketView& draft(std::size_t index) { return drafts_[index]; }
  /// Writes a packet whose draft has its payload.
  void write(std::size_t index);
  /// Gives one matrix whose rows become the payloads of these packets, which are then written.
  Buffer output(Queue& queue, std::vector<std::size_t> indices);

  /// Requires that every packet has been written.
  void finish();

 private:
  [[nodiscard]] std::uint8_t* place_of(std::size_t index) const {
    return packets_.data_ + (first_ + index == 0 ? 0 : packets_.ends_[first_ + index - 1]);
  }

  const PacketCodec& codec_;
  Packets& packets_;
  std::size_t first_;
  std::vector<PacketView> drafts_;
  std::vector<std::size_t> sizes_;
};

/// Adds copies of whole packets.
void append_packets(const PacketCodec& codec, std::vector<PacketView> whole, Packets& packets);

}  // namespace hashweave
