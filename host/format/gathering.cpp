#include "format/gathering.hpp"

#include "base/packing.hpp"
#include "base/threads.hpp"

namespace hashweave {
namespace {

void check_range_of(const PacketCodec& codec, Packet& packet, std::span<const Word> payload) {
  if (!packet.range_checked && first_not_below(payload, codec.ring().symbol_limit()))
    packet.verdict = Verdict::kMalformed;
  packet.range_checked = true;
}

void fill_payloads(const PacketCodec& codec, PacketList packets, const Matrices& rows) {
  parallel_for(packets.size(), rows.row_pitch / 2, [&](std::size_t i) {
    codec.read_payload(*packets[i], rows.row(0, i));
    check_range_of(codec, *packets[i], rows.row(0, i));
    if (packets[i]->verdict == Verdict::kMalformed) std::ranges::fill(rows.row(0, i), 0);
  });
}

void fill_coefficients(const PacketCodec& codec, PacketList packets, const Matrices& rows) {
  parallel_for(packets.size(), 2 * rows.columns,
               [&](std::size_t i) { codec.read_coefficients(*packets[i], rows.row(0, i), rows.words); });
}

std::optional<Matrices> payloads_in_place(const PacketCodec& codec, PacketList packets) {
  return as_matrix(codec, packets.size(), [&](std::size_t i) -> const PacketView& { return *packets[i]; });
}

// Checking in place would read the payloads from memory a second time, unless they then stay in the cache or the card
// fetches them itself.
Buffer send_payloads(Queue& queue, const PacketCodec& codec, PacketList packets) {
  const std::optional<Matrices> in_place = payloads_in_place(codec, packets);
  if (in_place && queue.reads_in_place(*in_place)) {
    if (!std::ranges::all_of(packets, &Packet::range_checked)) {
      parallel_for(packets.size(), in_place->row_pitch / 4,
                   [&](std::size_t i) { check_range_of(codec, *packets[i], in_place->row(0, i)); });
    }
    if (!std::ranges::contains(packets, Verdict::kMalformed, &Packet::verdict)) return queue.input(*in_place);
  }
  const Matrices rows = queue.staging({1, packets.size(), codec.layout().symbols}, codec.row_layout().symbol_bits);
  fill_payloads(codec, packets, rows);
  return queue.input(rows);
}

Buffer send_coefficients(Queue& queue, const PacketCodec& codec, PacketList packets) {
  const Matrices rows = queue.staging({1, packets.size(), codec.row_layout().blocks}, coefficient_bits(packets));
  fill_coefficients(codec, packets, rows);
  return queue.input(rows);
}

/// Consecutive rows of a buffer. Without one, they are rows of what is about to be sent.
struct RowRun {
  const KeptBuffer* source;
  std::optional<Buffer> buffer;
  Range rows;
};

Buffer gather(Queue& queue, const PacketCodec& codec, PacketList packets, KeptRow Packet::* part, unsigned bits,
              Buffer (*send)(Queue&, const PacketCodec&, PacketList)) {
  if (!queue.keeps_buffers()) return send(queue, codec, packets);
  std::vector<RowRun> runs;
  std::vector<Packet*> absent;
  for (Packet* const packet : packets) {
    const KeptRow& kept = packet->*part;
    const bool same_source = !runs.empty() && runs.back().source == kept.buffer.get();
    if (!same_source || (runs.back().buffer && runs.back().rows.first + runs.back().rows.count != kept.row)) {
      const std::optional<Buffer> buffer = kept.buffer ? queue.find(*kept.buffer) : std::nullopt;
      runs.push_back({kept.buffer.get(), buffer, {buffer ? kept.row : absent.size(), 0}});
    }
    ++runs.back().rows.count;
    if (!runs.back().buffer) absent.push_back(packet);
  }
  std::optional<Buffer> sent;
  if (!absent.empty()) {
    sent = send(queue, codec, absent);
    queue.then([&queue, buffer = *sent, absent, part] {
      const std::shared_ptr<KeptBuffer> kept = queue.keep(buffer);
      for (std::size_t row = 0; row < absent.size(); ++row) absent[row]->*part = {kept, row};
    });
    if (absent.size() == packets.size()) return *sent;
  }
  const auto rows_of = [&](const RowRun& run) {
    const Buffer& source = run.buffer ? *run.buffer : *sent;  // NOLINT(bugprone-unchecked-optional-access)
    return source.row_range(run.rows.first, run.rows.count);
  };
  if (const Buffer first = rows_of(runs.front()); runs.size() == 1 && first.words() == words_for(bits))
    return first.below(bits);
  const Buffer all = queue.allocate({1, packets.size(), rows_of(runs.front()).extent().columns}, bits);
  std::size_t row = 0;
  for (const RowRun& run : runs) {
    queue.copy(rows_of(run), all.row_range(row, run.rows.count));
    row += run.rows.count;
  }
  return all;
}

}  // namespace

std::optional<Matrices> as_matrix(const PacketCodec& codec, std::size_t count,
                                  const std::function<const PacketView&(std::size_t)>& packet) {
  const RowLayout& layout = codec.row_layout();
  const auto address = [&](std::size_t i) { return reinterpret_cast<std::uintptr_t>(packet(i).payload); };
  const std::uintptr_t first = address(0);
  const std::size_t pitch = count > 1 ? address(1) - first : layout.payload_bytes();
  if ((first | pitch) % sizeof(Word) != 0 || pitch < layout.payload_bytes() || pitch > 2 * layout.bytes())
    return std::nullopt;
  for (std::size_t i = 0; i < count; ++i) {
    if (address(i) != first + i * pitch || packet(i).symbol_width * layout.symbols != layout.payload_bytes())
      return std::nullopt;
  }
  Matrices rows =
      Matrices::dense(reinterpret_cast<const Word*>(packet(0).payload), {1, count, layout.symbols}, layout.symbol_bits);
  rows.row_pitch = pitch / sizeof(Word);
  rows.matrix_pitch = count * rows.row_pitch;
  return rows;
}

unsigned coefficient_bits(PacketList packets) {
  return std::ranges::max(packets, {}, &Packet::coefficient_bits)->coefficient_bits;
}

Buffer gather_payloads(Queue& queue, const PacketCodec& codec, PacketList packets) {
  return gather(queue, codec, packets, &Packet::kept_payload, codec.row_layout().symbol_bits, send_payloads);
}

Buffer gather_coefficients(Queue& queue, const PacketCodec& codec, PacketList packets) {
  return gather(queue, codec, packets, &Packet::kept_coefficients, coefficient_bits(packets), send_coefficients);
}

OwnedMatrices read_payloads(const PacketCodec& codec, PacketList packets) {
  OwnedMatrices rows =
      OwnedMatrices::on_host({1, packets.size(), codec.layout().symbols}, codec.row_layout().symbol_bits);
  fill_payloads(codec, packets, rows);
  return rows;
}

OwnedMatrices read_coefficients(const PacketCodec& codec, PacketList packets) {
  OwnedMatrices rows =
      OwnedMatrices::on_host({1, packets.size(), codec.row_layout().blocks}, coefficient_bits(packets));
  fill_coefficients(codec, packets, rows);
  return rows;
}

OwnedMatrices read_signatures(const PacketCodec& codec, PacketList packets) {
  const std::size_t bytes = codec.row_layout().signature_bytes;
  OwnedMatrices rows = OwnedMatrices::on_host({1, packets.size(), bytes > 0 ? 1U : 0U}, 8 * bytes);
  for (std::size_t i = 0; i < packets.size(); ++i) codec.read_signature(*packets[i], rows.row(0, i));
  return rows;
}

void check_ranges(const PacketCodec& codec, PacketList packets) {
  std::vector<Packet*> unchecked;
  std::ranges::remove_copy_if(packets, std::back_inserter(unchecked), &Packet::range_checked);
  parallel_for(unchecked.size(), codec.row_layout().payload_bytes() / 8, [&](std::size_t i) {
    const PacketList one(&unchecked[i], 1);
    const std::optional<Matrices> in_place = payloads_in_place(codec, one);
    in_place ? check_range_of(codec, *unchecked[i], in_place->row(0, 0)) : void(read_payloads(codec, one));
  });
}

}  // namespace hashweave
