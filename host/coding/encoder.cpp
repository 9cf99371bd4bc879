#include "base/locks.hpp"
#include "coding/block_sender.hpp"
#include "coding/source_blocks.hpp"

namespace hashweave {

struct Encoder::State {
  State(const Manifest& its_manifest, Source its_source, const CodingOptions& options, Mode mode)
      : manifest(its_manifest),
        source(std::move(its_source)),
        mixer(manifest.state(), options),
        sender(manifest.state(), mixer, options.device, std::bind_front(&State::open, this),
               source.size() ? BlockSender::Reading::kRepeatable : BlockSender::Reading::kOnce),
        blocks_sent(manifest.generations(), mode == Mode::kSystematic ? 0 : kMaxBlocks) {}

  [[noreturn]] void refuse_source(const std::string& why) const {
    throw InputError(source.name() + " is not the file that the manifest describes: " + why);
  }

  [[nodiscard]] BlockSender::Load open(Range generations) const {
    const std::size_t last = generations.first + generations.count - 1;
    const std::uint64_t start = source.size() ? 0 : layout.offset_of(generations.first);
    const Source readable =
        source.size() ? source
                      : read_into_memory(source, start, layout.offset_of(last) + layout.bytes_in(last) - start);
    return [=, this](std::size_t generation, const Matrices& blocks) {
      const std::optional<Digest> digest =
          read_blocks(readable, layout.offset_of(generation) - start, layout.bytes_in(generation), layout, blocks);
      if (!digest) refuse_source("it is shorter");
      if (digest != manifest.state().record.digests[generation])
        refuse_source("generation " + std::to_string(generation) + " has changed");
      std::uint8_t extra = 0;
      if (generation + 1 == layout.generations() && source.read(layout.size, {&extra, 1}) > 0)
        refuse_source("it is longer");
    };
  }

  [[nodiscard]] std::size_t unsent_blocks(std::size_t generation) const {
    return layout.blocks_in(generation) - std::min<std::size_t>(blocks_sent[generation], layout.blocks_in(generation));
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
    state_->sender.send(none, {generation, 1}, {.first_block = 0, .blocks = 0, .mixtures = 0});
  }
}

Packets Encoder::packets(Generations generations, std::optional<std::size_t> count, Packets into) {
  State& state = *state_;
  state.layout.check_generations(generations.begin, generations.end);
  check_packet_count(count);
  const auto count_for = [&](std::size_t generation) { return count.value_or(state.layout.blocks_in(generation)); };
  if (generations.begin == generations.end || count == 0U) return into;
  into.reserve((generations.end - generations.begin) * count_for(generations.begin) *
               state.manifest.state().codec.packet_bytes(sizeof(std::uint64_t)));

  const std::scoped_lock lock(state.mutex);
  const auto work_for = [&](std::size_t g) { return std::pair(state.layout.blocks_in(g), state.unsent_blocks(g)); };
  for_each_alike({generations.begin, generations.end - generations.begin}, work_for, [&](Range alike) {
    const std::size_t plain = std::min(count_for(alike.first), state.unsent_blocks(alike.first));
    state.sender.send(into, alike, {state.blocks_sent[alike.first], plain, count_for(alike.first) - plain});
  });
  // Only now, so that a call that fails uses up no block.
  for (std::size_t g = generations.begin; g < generations.end; ++g) {
    state.blocks_sent[g] += std::min(count_for(g), state.unsent_blocks(g));
  }
  return into;
}

}  // namespace hashweave
