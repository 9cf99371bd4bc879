#include "hashweave/files.hpp"

#include <ranges>

#include "base/threads.hpp"
#include "coding/manifest_state.hpp"

namespace hashweave {
namespace {

std::size_t packets_for(const FileOptions& options, std::size_t rank) {
  return options.packets_for ? options.packets_for(rank) : rank;
}

// How many generations of so many packets make a batch.
std::size_t batch_generations(const Manifest& manifest, const FileOptions& options, std::size_t packets_each) {
  const std::size_t bytes = std::max<std::size_t>(packets_each, 1) * manifest.state().layout.block_bytes();
  return std::max<std::size_t>(options.batch_bytes / bytes, 1);
}

void add_to(Tally& total, const Tally& part) {
  std::ranges::transform(total.counts, part.counts, total.counts.begin(), std::plus());
}

/// Writes each batch to a file while the next is being made. A stream gets it at once, since its reader may be waiting,
/// and a small batch is not worth a thread.
class BatchOutput {
 public:
  explicit BatchOutput(const Output& output) : output_(output), is_stream_(!output.written()) {}

  void beside_writing(const std::function<void()>& work) {
    if (unwritten_.empty()) return work();
    const std::vector<Packets> batches = std::exchange(unwritten_, {});
    side_by_side(2, [&](std::size_t task) { task == 0 ? work() : write(batches); });
  }

  void add(Packets batch, std::size_t batch_bytes) {
    unwritten_.push_back(std::move(batch));
    std::size_t bytes = 0;
    for (const Packets& held : unwritten_) bytes += held.bytes().size();
    if (is_stream_ || bytes < batch_bytes / 16 || bytes > 2 * batch_bytes) write(std::exchange(unwritten_, {}));
  }

  void commit() {
    write(unwritten_);
    output_.commit();
  }

 private:
  void write(std::span<const Packets> batches) const {
    for (const Packets& batch : batches) output_.append(batch.bytes());
  }

  const Output& output_;
  bool is_stream_;
  std::vector<Packets> unwritten_;
};

Intake read_packets(const Manifest& manifest, const PacketFiles& files, const FileOptions& options,
                    const std::function<Tally(const Packets&)>& judge, const std::function<bool()>& has_enough) {
  Intake intake;
  std::uint64_t done = 0;
  bool enough = false;
  while (const std::optional<Source> source = files()) {
    PacketScanner scanner(manifest);
    std::uint64_t bytes = 0;
    for (bool ended = false; !ended && !(enough && source->size());) {
      std::optional<Packets> packets = scanner.feed(*source, options.batch_bytes);
      bytes = scanner.bytes_fed();
      ended = !packets;
      if (!packets) packets = scanner.finish();
      if (packets->size() > 0) add_to(intake.verdicts, judge(*packets));
      if (options.progress) options.progress(done + bytes);
      enough = (packets->size() > 0 || ended) ? has_enough() : enough;
    }
    done += bytes;
    intake.verdicts[Verdict::kForeign] += scanner.foreign_packets();
    intake.skipped_bytes += scanner.skipped_bytes();
    if (intake.diagnosis.empty() && !scanner.diagnosis().empty())
      intake.diagnosis = source->name() + ": " + scanner.diagnosis();
  }
  return intake;
}

// Sends these generations and lets go of them. Consecutive ones of one rank go in one call.
void send_and_release(Recoder& relay, std::span<const std::size_t> generations, const FileOptions& options,
                      BatchOutput& output) {
  const auto key = [&](std::size_t i) { return std::pair(generations[i] - i, relay.rank(generations[i])); };
  for_each_alike({0, generations.size()}, key, [&](Range alike) {
    const std::size_t rank = relay.rank(generations[alike.first]);
    if (rank == 0) return;
    const std::size_t count = packets_for(options, rank);
    for_each_run(alike.count, batch_generations(relay.manifest(), options, count),
                 [&](std::size_t first, std::size_t length) {
                   const std::size_t begin = generations[alike.first] + first;
                   output.add(relay.packets({begin, begin + length}, count), options.batch_bytes);
                   for (std::size_t generation = begin; generation < begin + length; ++generation)
                     relay.release(generation);
                 });
  });
}

}  // namespace

PacketFiles packet_files(std::vector<Source> sources) {
  return [sources = std::move(sources), next = 0UZ] mutable {
    return next < sources.size() ? std::optional(sources[next++]) : std::nullopt;
  };
}

std::vector<Generations> encoding_runs(const Manifest& manifest, const FileOptions& options) {
  const Layout& layout = manifest.state().layout;
  const std::size_t step = batch_generations(manifest, options, packets_for(options, layout.blocks));
  const std::size_t whole = layout.size / layout.generation_bytes();
  std::vector<Generations> runs;
  for (std::size_t first = 0; first < whole; first += step) runs.emplace_back(first, std::min(first + step, whole));
  if (whole < layout.generations()) runs.emplace_back(whole);
  return runs;
}

void encode_file(const Manifest& manifest, const Source& source, const Output& output, const FileOptions& options,
                 Encoder::Mode mode) {
  const Layout& layout = manifest.state().layout;
  Encoder encoder(manifest, source, options.coding, mode);
  BatchOutput batches(output);
  for (const Generations run : encoding_runs(manifest, options)) {
    if (options.coding.seed) encoder = Encoder(manifest, source, options.coding, mode);
    const std::size_t count = packets_for(options, layout.blocks_in(run.begin));
    // A pipe's generations go out one by one, since the next may be long in coming. The bytes are the same.
    for_each_run(run.end - run.begin, source.size() ? SIZE_MAX / 2 : 1, [&](std::size_t first, std::size_t length) {
      Packets packets;
      batches.beside_writing(
          [&] { packets = encoder.packets({run.begin + first, run.begin + first + length}, count); });
      batches.add(std::move(packets), options.batch_bytes);
    });
    if (options.progress) options.progress(std::min(layout.offset_of(run.end), layout.size));
  }
  batches.commit();
}

Intake recode_files(const Manifest& manifest, const PacketFiles& files, const Output& output,
                    const FileOptions& options) {
  Recoder relay(manifest, options.coding, {.directory = output.directory()});
  BatchOutput batches(output);
  const auto add = [&](const Packets& packets) {
    Tally verdicts;
    batches.beside_writing([&] { verdicts = relay.offer(packets); });
    send_and_release(relay, relay.take_filled(), options, batches);
    return verdicts;
  };
  Intake intake = read_packets(manifest, files, options, add, [] { return false; });
  add_to(intake.verdicts, relay.flush());
  if (manifest.generations() > 0 && intake.verdicts[Verdict::kAccepted] == 0) return intake;
  send_and_release(relay, std::vector(std::from_range, std::views::iota(0UZ, manifest.generations())), options,
                   batches);
  batches.commit();
  return intake;
}

Intake verify_files(const Manifest& manifest, const PacketFiles& files, const FileOptions& options) {
  const auto judge = [&](const Packets& packets) {
    Tally verdicts;
    for (const Verdict verdict : verify(manifest, packets, options.coding.device)) ++verdicts[verdict];
    return verdicts;
  };
  return read_packets(manifest, files, options, judge, [] { return false; });
}

Intake decode_files(Decoder& decoder, const PacketFiles& files, const FileOptions& options) {
  Intake intake = read_packets(
      decoder.manifest(), files, options, [&](const Packets& packets) { return decoder.offer(packets); },
      [&] { return decoder.complete(); });
  add_to(intake.verdicts, decoder.flush());
  return intake;
}

}  // namespace hashweave
