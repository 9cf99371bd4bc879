#include "coding/parsed_batch.hpp"

#include "base/threads.hpp"
#include "coding/batches.hpp"
#include "hashweave/coding.hpp"
#include "schemes/batch.hpp"

namespace hashweave {
namespace {

Packet parse(const PacketCodec& codec, ByteView bytes) {
  const std::optional<PacketHeader> header = PacketHeader::read(bytes);
  if (!header || !header->has_known_version() || header->packet_bytes() != bytes.size())
    return {{}, Verdict::kMalformed};
  if (!codec.owns(*header)) return {{}, Verdict::kForeign};
  const std::optional<PacketView> view = codec.is_consistent(*header) ? codec.view(*header, bytes) : std::nullopt;
  return view ? Packet{*view} : Packet{{}, Verdict::kMalformed};
}

}  // namespace

ParsedBatch::ParsedBatch(const Manifest::State& manifest, std::span<const ByteView> packets)
    : manifest_(manifest), all_(packets.size()) {
  parallel_for(packets.size(), 400, [&](std::size_t i) { all_[i] = parse(manifest.codec, packets[i]); });
  screen_and_sort();
}

ParsedBatch::ParsedBatch(const Manifest::State& manifest, PacketList stored) : manifest_(manifest) {
  for (const Packet* packet : stored) all_.push_back(*packet);
  screen_and_sort();
}

void ParsedBatch::screen_and_sort() {
  for (Packet& packet : all_) {
    if (packet.verdict == Verdict::kAccepted) sorted_.push_back(&packet);
  }
  if (!std::ranges::is_sorted(sorted_, {}, &Packet::generation))
    std::ranges::stable_sort(sorted_, {}, &Packet::generation);
  if (manifest_.codec.row_layout().signature_bytes == 0 || sorted_.empty()) return;
  const std::vector<bool> fit = manifest_.verifier->screen(read_signatures(manifest_.codec, sorted_));
  for (std::size_t i = 0; i < fit.size(); ++i) {
    if (!fit[i]) sorted_[i]->verdict = Verdict::kMalformed;
  }
  std::erase_if(sorted_, std::mem_fn(&Packet::is_bad));
}

std::vector<Verdict> ParsedBatch::conclude() const {
  check_ranges(manifest_.codec, sorted_);
  std::vector<Verdict> verdicts(all_.size());
  std::ranges::transform(all_, verdicts.begin(), &Packet::verdict);
  return verdicts;
}

// Symbols that are padding in every block are zero in every combination, which takes no generator to check.
void verify_packets(const Manifest::State& manifest, Device device, PacketList packets) {
  const std::size_t used = manifest.layout.used_symbols();
  std::vector<Packet*> padded;
  for (Packet* const packet : packets) {
    const ByteView payload(packet->payload, manifest.layout.symbols * packet->symbol_width);
    if (!packet->is_bad() && !std::ranges::all_of(payload.subspan(used * packet->symbol_width), std::logical_not()))
      packet->verdict = Verdict::kPolluted;
    if (!packet->is_bad()) padded.push_back(packet);
  }
  // One wide packet widens all the rows of its combination, and a search may take a row for each packet.
  for_each_run(padded.size(), 2 * kWorkingBytes / manifest.codec.row_layout().bytes(),
               [&](std::size_t first, std::size_t count) {
                 mark_invalid(*manifest.verifier, device, manifest.codec, Range{first, count}.of(padded));
               });
}

std::vector<Verdict> judge_in_batches(const Manifest& manifest, std::span<const ByteView> packets,
                                      const std::function<void(PacketList)>& judge) {
  const Manifest::State& state = manifest.state();
  // Coefficients count as narrow here. The stages that widen them cut the batch further.
  const RowLayout& layout = state.codec.row_layout();
  const std::size_t bytes_each = sizeof(Packet) + layout.payload_bytes() + layout.blocks * sizeof(Word);
  std::vector<Verdict> verdicts;
  for_each_batch(
      packets.size(), kBatchBytes, [&](std::size_t i) { return std::max(bytes_each, packets[i].size()); },
      [&](std::size_t first, std::size_t count) {
        const ParsedBatch batch(state, packets.subspan(first, count));
        judge(batch.packets());
        verdicts.append_range(batch.conclude());
      });
  return verdicts;
}

std::vector<Verdict> verify(const Manifest& manifest, std::span<const ByteView> packets, Device device) {
  return judge_in_batches(manifest, packets,
                          [&](PacketList batch) { verify_packets(manifest.state(), device, batch); });
}

}  // namespace hashweave
