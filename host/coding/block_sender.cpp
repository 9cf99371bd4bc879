#include "coding/block_sender.hpp"

#include <numeric>

#include "base/packing.hpp"
#include "schemes/batch.hpp"

namespace hashweave {

BlockSender::BlockSender(const Manifest::State& manifest, Mixer& mixer, Device device, Read read)
    : manifest_(manifest),
      mixer_(mixer),
      device_(device),
      read_(std::move(read)),
      width_(manifest.verifier->signature_bytes()),
      signatures_checked_(manifest.layout.generations(), width_ == 0) {}

Matrices BlockSender::blocks_of(std::size_t first, std::size_t count) {
  if (first < loaded_first_ || first + count > loaded_first_ + loaded_.digests.size()) {
    loaded_ = {};
    loaded_ = read_(first, count);
    loaded_first_ = first;
  }
  const Layout& layout = manifest_.layout;
  return Matrices::dense(loaded_.blocks.at(0, (first - loaded_first_) * layout.blocks),
                         {count, layout.blocks_in(first), layout.symbols}, loaded_.blocks.bits);
}

// The manifest's id does not cover them, and peers would blame this sender for a wrong one.
void BlockSender::check_signatures(std::size_t generation, const Matrices& blocks, const Matrices& signatures) {
  if (signatures_checked_[generation]) return;
  std::vector<std::size_t> rows(blocks.rows);
  std::iota(rows.begin(), rows.end(), 0);
  const OwnedMatrices units = OwnedMatrices::zeros({1, blocks.rows, blocks.rows}, 1);
  for (const std::size_t row : rows) *units.at(0, row, row) = 1;
  Verifier& verifier = *manifest_.verifier;
  if (verifier.screen(signatures) != std::vector(rows.size(), true) ||
      !find_invalid(verifier, device_, manifest_.ring, {units, blocks, signatures},
                    std::vector(rows.size(), generation), rows)
           .empty()) {
    throw ManifestError("the manifest's signatures of the blocks of generation " + std::to_string(generation) +
                        " are not valid");
  }
  signatures_checked_[generation] = true;
}

void BlockSender::send(Packets& packets, std::size_t first, std::size_t count, const Order& order) {
  const Matrices blocks = blocks_of(first, count);
  const ByteView listed = ByteView(manifest_.record.block_signatures)
                              .subspan(first * manifest_.layout.blocks * width_, count * blocks.rows * width_);
  const OwnedMatrices signatures = unpacked(listed, width_, {count, blocks.rows, width_ > 0 ? 1U : 0U});
  for (std::size_t g = 0; g < count; ++g) check_signatures(first + g, blocks.matrices(g, 1), signatures.matrices(g, 1));

  const Mixer::Mixed mixed = mixer_.mix({blocks.column_range(0, 0), blocks, signatures}, order.mixtures);
  std::vector<PacketCodec::Draft> drafts;
  for (std::size_t g = 0; g < count; ++g) {
    for (std::size_t block = order.first_block; block < order.first_block + order.blocks; ++block)
      drafts.push_back({first + g, WireCoefficients::of_block(block), blocks.row(g, block), signatures.at(g, block)});
    for (std::size_t i = 0; i < order.mixtures; ++i) {
      drafts.push_back({first + g, WireCoefficients::of_seed(mixed.seeds[g * order.mixtures + i]),
                        mixed.payloads.row(g, i), mixed.signatures.at(g, i)});
    }
  }
  manifest_.codec.append(packets, drafts);
}

}  // namespace hashweave
