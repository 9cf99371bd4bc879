// How a receiver makes packets from those that it holds. The coefficients are mixed first, since they decide how long
// each packet is. The payloads are then mixed straight into the packets.
#include <ranges>

#include "base/size_classes.hpp"
#include "coding/batches.hpp"
#include "coding/receiver_state.hpp"
#include "format/packet_writer.hpp"

namespace hashweave {
namespace {

/// What one generation sends: some packets as they are, and then mixtures.
struct Sending {
  std::size_t generation;
  PacketStore::Loaded held;
  std::vector<Packet*> forwarded, sources;
  std::size_t mixtures;
  std::size_t first_mixture = 0;  // among the drafts
};

// A packet too large to mix goes out as it is, and each other stands for a mixture of its kind. In a fixed order, two
// peers served in turn would each get the same half for ever.
void respect_bounds(const PacketCodec& codec, const BoundedIntegers& integers, Mixer& mixer, Sending& sending) {
  const PacketList held = sending.held.packets;
  const std::vector<std::size_t> mixable = integers.mixable(read_coefficients(codec, held), read_payloads(codec, held));
  if (mixable.size() == held.size()) return;
  const std::vector<std::size_t> order = mixer.shuffled(held.size());
  for (std::size_t i = 0; i < sending.mixtures; ++i) {
    const std::size_t row = order[i % order.size()];
    if (!std::ranges::binary_search(mixable, row)) sending.forwarded.push_back(held[row]);
  }
  sending.mixtures -= sending.forwarded.size();
  sending.sources.clear();
  for (const std::size_t row : mixable) sending.sources.push_back(held[row]);
}

/// Generations with equally many sources and mixtures.
class MixingStack {
 public:
  MixingStack(const PacketCodec& codec, Backend& backend, Mixer& mixer, std::vector<const Sending*> members)
      : codec_(codec),
        backend_(backend),
        members_(std::move(members)),
        weights_(mixer.draw({members_.size(), members_.front()->mixtures, members_.front()->sources.size()})) {
    for (const Sending* member : members_) sources_.append_range(member->sources);
    signatures_ = mixer.signatures(weights_, read_signatures(codec, sources_).stacked(members_.size()));
  }

  void draft(std::span<PacketView> drafts) {
    const RowLayout& layout = codec_.row_layout();
    const Extent& extent = weights_.extent;
    const unsigned sum_bits = coefficient_bits(sources_) + codec_.ring().local_bits() + std::bit_width(extent.columns);
    coefficients_ =
        OwnedMatrices::on_host({extent.count, extent.rows, layout.blocks}, std::min(sum_bits, layout.coefficient_bits));
    run(layout.bytes() - layout.payload_bytes(), [&](Queue& queue, Range slice) {
      const Matrices mixed = coefficients_.matrices(slice.first, slice.count);
      mix(queue, slice, gather_coefficients(queue, codec_, sources_of(slice)), queue.output(mixed));
      queue.then([=, this] {
        parallel_for(mixed.count * mixed.rows, mixed.row_pitch, [&](std::size_t i) {
          const std::size_t m = slice.first + i / mixed.rows, row = i % mixed.rows;
          PacketView& draft = drafts[members_[m]->first_mixture + row];
          draft = codec_.with_coefficients(members_[m]->generation, coefficients_.row(m, row), coefficients_.words);
          draft.signature = bytes_of(signatures_.row(m, row)).data();
        });
      });
    });
  }

  void write(PacketWriter& writer) const {
    run(codec_.row_layout().bytes(), [&](Queue& queue, Range slice) {
      std::vector<std::size_t> drafts;
      for (const Sending* member : slice.of(members_))
        drafts.append_range(std::views::iota(member->first_mixture) | std::views::take(member->mixtures));
      mix(queue, slice, gather_payloads(queue, codec_, sources_of(slice)),
          writer.output(queue, std::move(drafts)).stacked(slice.count));
    });
  }

 private:
  [[nodiscard]] PacketList sources_of(Range slice) const {
    return Range{slice.first * weights_.extent.columns, slice.count * weights_.extent.columns}.of(sources_);
  }

  void run(std::size_t row_bytes, const Stage& stage) const {
    const auto [count, mixtures, sources] = weights_.extent;
    run_in_slices(
        backend_, count,
        {.bytes = std::max(mixtures, sources) * row_bytes, .nanoseconds = (mixtures + 16) * sources * row_bytes / 64},
        stage);
  }

  void mix(Queue& queue, Range slice, const Buffer& rows, const Buffer& out) const {
    codec_.ring().product(queue, weights_.on(queue, slice), rows.stacked(slice.count), out);
  }

  const PacketCodec& codec_;
  Backend& backend_;
  std::vector<const Sending*> members_;
  Weights weights_;
  std::vector<Packet*> sources_;
  OwnedMatrices signatures_, coefficients_;
};

void send(const PacketCodec& codec, Backend& backend, Mixer& mixer, std::span<Sending> sendings, Packets& packets) {
  std::vector<PacketView> drafts;
  std::vector<std::size_t> forwarded;
  for (Sending& sending : sendings) {
    for (const Packet* packet : sending.forwarded) {
      forwarded.push_back(drafts.size());
      drafts.push_back(*packet);
    }
    sending.first_mixture = drafts.size();
    drafts.resize(drafts.size() + sending.mixtures);
  }
  const auto shape = [&](std::size_t i) { return std::pair(sendings[i].mixtures, sendings[i].sources.size()); };
  std::vector<MixingStack> stacks;
  for (const auto& [alike, numbers] : group_by(sendings.size(), shape)) {
    if (alike.first == 0) continue;
    std::vector<const Sending*> members;
    for (const std::size_t i : numbers) members.push_back(&sendings[i]);
    stacks.emplace_back(codec, backend, mixer, std::move(members)).draft(drafts);
  }
  PacketWriter writer(codec, packets, std::move(drafts));
  for (const std::size_t index : forwarded) writer.write(index);
  for (const MixingStack& stack : stacks) stack.write(writer);
  writer.finish();
}

}  // namespace

void Receiver::State::send_held(Packets& packets, Range range, std::optional<std::size_t> count) {
  const RowLayout& row_layout = codec.row_layout();
  const auto count_for = [&](std::size_t generation) { return count.value_or(generations[generation].rank); };
  const auto bytes_in = [&](std::size_t i) {
    return packet_store.bytes_to_load(range.first + i) +
           count_for(range.first + i) * (row_layout.bytes() - row_layout.payload_bytes() + sizeof(PacketView));
  };
  for_each_batch(range.count, kWorkingBytes, bytes_in, [&](std::size_t first, std::size_t length) {
    std::vector<Sending> sendings;
    for (const std::size_t generation : std::views::iota(range.first + first) | std::views::take(length)) {
      const PacketStore::Loaded loaded = held(generation);
      sendings.push_back({generation, loaded, {}, loaded.packets, count_for(generation)});
      if (const BoundedIntegers* const integers = codec.ring().integers())
        respect_bounds(codec, *integers, mixer, sendings.back());
    }
    send(codec, codec.ring().backend(device), mixer, sendings, packets);
  });
}

Recoder::Recoder(const Manifest& manifest, const CodingOptions& options, const SpillOptions& spilling)
    : Receiver(std::make_shared<State>(manifest, options, spilling)) {}

void Recoder::release(std::size_t generation) {
  State& self = state();
  self.layout.check_generations(generation, generation + 1);
  const std::scoped_lock lock(self.mutex);
  self.drop(generation);
  self.generations[generation].phase = Generation::Phase::kReleased;
}

}  // namespace hashweave
