#include "format/packet_writer.hpp"

#include <cstring>
#include <utility>

#include "base/threads.hpp"
#include "format/gathering.hpp"

namespace hashweave {

PacketWriter::PacketWriter(const PacketCodec& codec, Packets& packets, std::vector<PacketView> drafts)
    : codec_(codec), packets_(packets), first_(packets.size()), drafts_(std::move(drafts)), sizes_(drafts_.size()) {
  std::size_t total = 0;
  for (std::size_t i = 0; i < drafts_.size(); ++i) total += sizes_[i] = codec.room_for(drafts_[i]);
  packets.reserve(total);
  for (const std::size_t size : sizes_) packets.extend(size);
}

void PacketWriter::write(std::size_t index) { sizes_[index] = codec_.write(drafts_[index], place_of(index)); }

Buffer PacketWriter::output(Queue& queue, std::vector<std::size_t> indices) {
  const RowLayout& layout = codec_.row_layout();
  for (const std::size_t index : indices) {
    drafts_[index].payload = place_of(index) + codec_.payload_offset(drafts_[index]);
    // Over the integers, a payload's width is known only once it has been computed.
    drafts_[index].symbol_width = codec_.ring().integers() != nullptr ? 0 : divide_up(layout.symbol_bits, 8);
  }
  const std::optional<Matrices> in_place =
      as_matrix(codec_, indices.size(), [&](std::size_t i) -> const PacketView& { return drafts_[indices[i]]; });
  const Matrices rows = in_place ? *in_place : queue.staging({1, indices.size(), layout.symbols}, layout.symbol_bits);
  queue.then([this, rows, indices = std::move(indices), nanoseconds = in_place ? 300 : rows.row_pitch] {
    parallel_for(indices.size(), nanoseconds, [&](std::size_t i) {
      drafts_[indices[i]].set_payload(rows, 0, i);
      write(indices[i]);
    });
  });
  return queue.output(rows);
}

// A packet over the integers is usually shorter than its room, so the gaps are closed.
void PacketWriter::finish() {
  std::uint8_t* room = place_of(0);
  std::uint8_t* end = room;
  for (std::size_t i = 0; i < sizes_.size(); ++i) {
    if (end != room) std::memmove(end, room, sizes_[i]);
    end += sizes_[i];
    room = packets_.data_ + std::exchange(packets_.ends_[first_ + i], end - packets_.data_);
  }
}

void append_packets(const PacketCodec& codec, std::vector<PacketView> whole, Packets& packets) {
  const std::size_t count = whole.size();
  PacketWriter writer(codec, packets, std::move(whole));
  parallel_for(count, codec.row_layout().words(), [&](std::size_t i) { writer.write(i); });
  writer.finish();
}

}  // namespace hashweave
