#include "base/locks.hpp"
#include "coding/block_sender.hpp"

namespace hashweave {

struct Encoder::State {
  State(const Manifest& its_manifest, Source its_source, const CodingOptions& options, Mode mode)
      : manifest(its_manifest),
        source(std::move(its_source)),
        mixer(manifest.state(), options),
        sender(manifest.state(), mixer, options.device, std::bind_front(&State::read, this)),
        blocks_sent(manifest.generations(), mode == Mode::kSystematic ? 0 : kMaxBlocks) {}

  [[noreturn]] void refuse_source(const std::string& why) const {
    throw InputError(source.name() + " is not the file that the manifest describes: " + why);
  }

  [[nodiscard]] SourceBlocks read(std::size_t first, std::size_t count) const {
    const std::size_t last = first + count - 1;
    const std::size_t bytes = layout.offset_of(last) - layout.offset_of(first) + layout.bytes_in(last);
    SourceBlocks blocks = read_blocks(source, layout, first, bytes);
    if (blocks.bytes < bytes) refuse_source("it is shorter");
    for (std::size_t i = 0; i < count; ++i) {
      if (blocks.digests[i] != manifest.state().record.digests[first + i])
        refuse_source("generation " + std::to_string(first + i) + " has changed");
    }
    std::uint8_t extra = 0;
    if (last + 1 == layout.generations() && source.read(layout.size, {&extra, 1}) > 0) refuse_source("it is longer");
    return blocks;
  }

  [[nodiscard]] std::size_t unsent_blocks(std::size_t generation) const {
    return layout.blocks_in(generation) - std::min<std::size_t>(blocks_sent[generation], layout.blocks_in(generation));
  }

  // How many generations from `first` on need the same work and fit in memory together.
  [[nodiscard]] std::size_t run_length(std::size_t first, std::size_t end, std::size_t packets) const {
    const std::size_t limit =
        kWorkingBytes / ((layout.blocks + packets) * manifest.state().codec.row_layout().words() * sizeof(Word));
    std::size_t next = first + 1;
    while (next < end && next - first < limit && layout.blocks_in(next) == layout.blocks_in(first) &&
           unsent_blocks(next) == unsent_blocks(first)) {
      ++next;
    }
    return next - first;
  }

  Manifest manifest;
  const Layout& layout = manifest.state().layout;
  Source source;
  InterruptibleMutex mutex;
  Mixer mixer;
  BlockSender sender;
  std::vector<std::uint32_t> blocks_sent;
};

Encoder::Encoder(const Manifest& manifest, const Source& source, const CodingOptions& options, Mode mode)
    : state_(std::make_shared<State>(manifest, source, options, mode)) {
  if (!state_->sender.can_send())
    throw InputError(
        "this copy of the manifest is for receivers: it lacks the blocks' signatures, which an encoder needs");
  if (const std::uint64_t size = source.size().value_or(manifest.size()); size != manifest.size()) {
    state_->refuse_source("it has " + std::to_string(size) + " bytes, not " + std::to_string(manifest.size()));
  }
}

void Encoder::validate(Generations generations) {
  state_->layout.check_generations(generations.begin, generations.end);
  const std::scoped_lock lock(state_->mutex);
  Packets none;
  for (std::size_t generation = generations.begin; generation < generations.end; ++generation) {
    check_interrupt();
    state_->sender.send(none, generation, 1, {.first_block = 0, .blocks = 0, .mixtures = 0});
  }
}

Packets Encoder::packets(Generations generations, std::optional<std::size_t> count) {
  State& state = *state_;
  state.layout.check_generations(generations.begin, generations.end);
  check_packet_count(count);
  const auto count_for = [&](std::size_t generation) { return count.value_or(state.layout.blocks_in(generation)); };
  Packets packets;
  if (generations.begin == generations.end || count == 0U) return packets;
  packets.reserve((generations.end - generations.begin) * count_for(generations.begin) *
                  state.manifest.state().codec.packet_bytes(sizeof(std::uint64_t)));

  const std::scoped_lock lock(state.mutex);
  for (std::size_t first = generations.begin; first < generations.end;) {
    const std::size_t length = state.run_length(first, generations.end, count_for(first));
    const std::size_t plain = std::min(count_for(first), state.unsent_blocks(first));
    state.sender.send(packets, first, length, {state.blocks_sent[first], plain, count_for(first) - plain});
    first += length;
  }
  // Only now, so that a call that fails uses up no block.
  for (std::size_t g = generations.begin; g < generations.end; ++g) {
    state.blocks_sent[g] += std::min(count_for(g), state.unsent_blocks(g));
  }
  return packets;
}

}  // namespace hashweave
