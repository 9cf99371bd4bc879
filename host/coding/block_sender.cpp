#include "coding/block_sender.hpp"

#include "base/packing.hpp"
#include "base/threads.hpp"
#include "coding/batches.hpp"
#include "coding/parsed_batch.hpp"
#include "devices/host.hpp"
#include "format/packet_writer.hpp"

namespace hashweave {
namespace {

void load_all(const BlockSender::Load& load, std::size_t first, const Matrices& blocks) {
  parallel_for(blocks.count, blocks.matrices(0, 1).bytes(),
               [&](std::size_t m) { load(first + m, blocks.matrices(m, 1)); });
}

}  // namespace

BlockSender::BlockSender(const Manifest::State& manifest, Mixer& mixer, Device device, Open open, Reading reading)
    : manifest_(manifest),
      mixer_(mixer),
      device_(device),
      open_(std::move(open)),
      reading_(reading),
      width_(manifest.verifier->signature_bytes()),
      checked_(manifest.layout.generations(), width_ == 0) {}

std::optional<Matrices> BlockSender::kept(Range generations) const {
  const auto [first, count] = kept_generations_;
  if (generations.first < first || generations.first + generations.count > first + count) return std::nullopt;
  return kept_.matrices(generations.first - first, generations.count);
}

Matrices BlockSender::keep(Range generations) {
  const Layout& layout = manifest_.layout;
  kept_generations_.count = 0;
  kept_ = {};
  kept_ = OwnedMatrices::on_host({generations.count, layout.blocks_in(generations.first), layout.symbols},
                                 8 * layout.symbol_bytes);
  load_all(open_(generations), generations.first, kept_);
  kept_generations_ = generations;
  return kept_;
}

PacketView BlockSender::block_packet(std::size_t generation, std::size_t block) const {
  return {
      .generation = static_cast<std::uint32_t>(generation),
      .index_or_seed = block,
      .signature = manifest_.record.block_signatures.data() + (generation * manifest_.layout.blocks + block) * width_};
}

// Peers would blame this sender for a packet that fails. The manifest's id does not cover the blocks' signatures, and
// nothing shows that its hashes agree with its digests.
void BlockSender::check(Range generations, const Matrices& blocks) {
  std::vector<Packet> packets;
  for (std::size_t m = 0; m < generations.count; ++m) {
    for (std::size_t block = 0; !checked_[generations.first + m] && block < blocks.rows; ++block)
      packets.emplace_back(block_packet(generations.first + m, block)).set_payload(blocks, m, block);
  }
  std::vector<Packet*> list;
  for (Packet& packet : packets) list.push_back(&packet);
  const ParsedBatch batch(manifest_, list);
  verify_packets(manifest_, device_, batch.packets());
  const std::vector<Verdict> verdicts = batch.conclude();
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    if (verdicts[i] == Verdict::kAccepted) continue;
    const std::string generation = std::to_string(packets[i].generation);
    throw ManifestError(width_ > 0
                            ? "the manifest's signatures of the blocks of generation " + generation + " are not valid"
                            : "the manifest contradicts itself: the bytes with the digest of generation " + generation +
                                  " do not pass its checks of packets");
  }
  std::fill_n(checked_.begin() + static_cast<std::ptrdiff_t>(generations.first), generations.count, true);
}

void BlockSender::send(Packets& packets, Range generations, const Order& order) {
  if (order.blocks + order.mixtures == 0 && reading_ == Reading::kRepeatable) kept_generations_.count = 0;
  const std::size_t blocks = manifest_.layout.blocks_in(generations.first);
  const auto marks = checked_.begin() + static_cast<std::ptrdiff_t>(generations.first);
  const bool unchecked = std::ranges::contains(marks, marks + static_cast<std::ptrdiff_t>(generations.count), false);
  // A caller who takes less than a generation, or one generation, is likely to come back for the same blocks.
  const bool keeps =
      unchecked || reading_ == Reading::kOnce || generations.count == 1 || order.blocks + order.mixtures < blocks;
  const std::size_t bytes_each = blocks * manifest_.codec.row_layout().payload_bytes() +
                                 (order.blocks + order.mixtures) * (sizeof(PacketView) + blocks * sizeof(Word));
  for_each_run(generations.count, (keeps ? kWorkingBytes : kBatchBytes) / bytes_each,
               [&](std::size_t first, std::size_t count) {
                 const Range run{generations.first + first, count};
                 std::optional<Matrices> loaded = kept(run);
                 if (keeps && !loaded) loaded = keep(run);
                 if (unchecked && loaded) check(run, *loaded);
                 if (order.blocks + order.mixtures > 0) send_run(packets, run, order, loaded);
               });
}

void BlockSender::send_run(Packets& packets, Range generations, const Order& order,
                           const std::optional<Matrices>& loaded) {
  const Layout& layout = manifest_.layout;
  const std::size_t blocks = layout.blocks_in(generations.first);
  const std::size_t each = order.blocks + order.mixtures;
  const Weights weights = mixer_.draw({generations.count, order.mixtures, blocks});
  const ByteView listed(block_packet(generations.first, 0).signature, generations.count * blocks * width_);
  const OwnedMatrices signatures =
      mixer_.signatures(weights, unpacked(listed, width_, {generations.count, blocks, width_ > 0 ? 1U : 0U}));
  std::vector<PacketView> drafts;
  drafts.reserve(generations.count * each);
  for (std::size_t m = 0; m < generations.count; ++m) {
    for (std::size_t i = 0; i < order.blocks; ++i)
      drafts.push_back(block_packet(generations.first + m, order.first_block + i));
    for (std::size_t i = 0; i < order.mixtures; ++i) {
      drafts.push_back({.generation = static_cast<std::uint32_t>(generations.first + m),
                        .form = CoefficientForm::kSeed,
                        .index_or_seed = weights.seeds[m * order.mixtures + i],
                        .signature = bytes_of(signatures.row(m, i)).data()});
    }
  }

  PacketWriter writer(manifest_.codec, packets, std::move(drafts));
  const Load load = loaded ? Load() : open_(generations);
  const std::size_t row_bytes = manifest_.codec.row_layout().bytes();
  const auto stage = [&](Queue& queue, Range slice) {
    const Matrices sources = loaded ? loaded->matrices(slice.first, slice.count)
                                    : queue.staging({slice.count, blocks, layout.symbols}, 8 * layout.symbol_bytes);
    if (!loaded) load_all(load, generations.first + slice.first, sources);
    parallel_for(slice.count * order.blocks, row_bytes / 4, [&](std::size_t i) {
      const std::size_t index = (slice.first + i / order.blocks) * each + i % order.blocks;
      writer.draft(index).set_payload(sources, i / order.blocks, order.first_block + i % order.blocks);
      writer.write(index);
    });
    if (order.mixtures == 0) return;
    std::vector<std::size_t> mixtures(slice.count * order.mixtures);
    for (std::size_t i = 0; i < mixtures.size(); ++i)
      mixtures[i] = (slice.first + i / order.mixtures) * each + order.blocks + i % order.mixtures;
    manifest_.ring.product(queue, weights.on(queue, slice), queue.input(sources),
                           writer.output(queue, std::move(mixtures)).stacked(slice.count));
  };
  run_in_slices(order.mixtures > 0 ? manifest_.ring.backend(device_) : host_backend(device_), generations.count,
                {.bytes = std::max(blocks, each) * row_bytes, .nanoseconds = (each + 32) * blocks * row_bytes / 64},
                stage);
  writer.finish();
}

}  // namespace hashweave
