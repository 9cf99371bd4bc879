#include "coding/parsed_batch.hpp"

#include <numeric>

#include "base/threads.hpp"
#include "coding/source_blocks.hpp"
#include "hashweave/coding.hpp"

namespace hashweave {

ParsedBatch::ParsedBatch(const Manifest::State& manifest, std::span<const ByteView> packets,
                         std::span<Verdict> verdicts)
    : manifest_(manifest), verdicts_(verdicts) {
  std::vector<std::pair<PacketHeader, std::size_t>> headers;
  for (std::size_t i = 0; i < packets.size(); ++i) {
    const std::optional<PacketHeader> header = PacketHeader::read(packets[i]);
    verdicts[i] = Verdict::kMalformed;
    if (!header || !header->has_known_version() || header->packet_bytes() != packets[i].size()) continue;
    if (!manifest.codec.owns(*header)) {
      verdicts[i] = Verdict::kForeign;
    } else if (manifest.codec.is_consistent(*header)) {
      headers.emplace_back(*header, i);
    }
  }
  std::ranges::stable_sort(headers, {}, [](const auto& entry) { return entry.first.generation; });
  for (const auto& [header, packet] : headers) {
    generations_.push_back(header.generation);
    packet_of_row_.push_back(packet);
  }

  storage_ = OwnedMatrices::on_host({1, headers.size(), manifest.codec.row_layout().words()}, kWordBits);
  check_rows([&](std::size_t row) {
    return manifest.codec.read_body(headers[row].first, packets[packet_of_row_[row]], numbers_.row_range(row, 1));
  });
}

ParsedBatch::ParsedBatch(const Manifest::State& manifest, const OwnedMatrices& rows,
                         std::vector<std::size_t> generations, std::span<Verdict> verdicts)
    : manifest_(manifest),
      verdicts_(verdicts),
      packet_of_row_(rows.rows),
      generations_(std::move(generations)),
      storage_(rows) {
  std::iota(packet_of_row_.begin(), packet_of_row_.end(), 0);
  check_rows([](std::size_t) { return true; });
}

void ParsedBatch::check_rows(const std::function<bool(std::size_t)>& fill) {
  const RowLayout& layout = manifest_.codec.row_layout();
  const std::size_t count = storage_.rows;
  numbers_ = layout.split(storage_.data, count);
  // A bad row still passes through products, with weight zero.
  const auto drop = [&](std::size_t row) {
    std::ranges::fill(words(row), 0);
    verdict(row) = Verdict::kMalformed;
  };
  parallel_for(count, layout.words(), [&](std::size_t row) {
    verdict(row) = Verdict::kAccepted;
    if (!fill(row) || !manifest_.codec.is_in_range(generations_[row], numbers_.row_range(row, 1))) drop(row);
  });
  const bool is_signed = layout.signature_bytes > 0 && count > 0;
  const std::vector<bool> fit = is_signed ? manifest_.verifier->screen(numbers_.signatures) : std::vector<bool>();
  for (std::size_t row = 0; row < count; ++row) {
    if (is_signed && !fit[row]) drop(row);
    if (verdict(row) == Verdict::kAccepted) rows_.push_back(row);
  }
}

// Symbols that are padding in every block are zero in every combination, which takes no generator to check.
void ParsedBatch::verify(Device device, std::span<const std::size_t> rows) const {
  const Matrices& payloads = numbers_.payloads;
  std::vector<std::size_t> padded;
  for (const std::size_t row : rows) {
    if (is_zero(payloads.row(0, row).subspan(manifest_.layout.used_symbols() * payloads.words))) {
      padded.push_back(row);
    } else {
      verdict(row) = Verdict::kPolluted;
    }
  }
  for (const std::size_t row :
       find_invalid(*manifest_.verifier, device, manifest_.ring, numbers_, generations_, padded)) {
    verdict(row) = Verdict::kPolluted;
  }
}

std::vector<Verdict> judge_in_batches(const Manifest& manifest, std::span<const ByteView> packets,
                                      const std::function<void(const ParsedBatch&)>& judge) {
  const Manifest::State& state = manifest.state();
  const std::size_t row_bytes = state.codec.row_layout().words() * sizeof(Word);
  std::vector<Verdict> verdicts(packets.size());
  for_each_run(packets.size(), kWorkingBytes / row_bytes, [&](std::size_t first, std::size_t count) {
    judge(ParsedBatch(state, packets.subspan(first, count), std::span(verdicts).subspan(first, count)));
  });
  return verdicts;
}

std::vector<Verdict> verify(const Manifest& manifest, std::span<const ByteView> packets, Device device) {
  return judge_in_batches(manifest, packets, [&](const ParsedBatch& batch) { batch.verify(device, batch.rows()); });
}

}  // namespace hashweave
