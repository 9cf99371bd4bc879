#include "hashweave/files.hpp"

#include <deque>
#include <exception>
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

// Each batch is written while the next is being made. The caller's thread writes, since only a signal to that thread
// ends a write to a full pipe. A batch that has been made is written even if making the next one fails.
void write_batches(const Output& output, const std::function<std::optional<Packets>()>& next) {
  for (std::optional<Packets> batch = next(); batch;) {
    const Packets ready = std::move(*batch);
    std::exception_ptr failure;
    side_by_side(2, [&](std::size_t task) {
      if (task == 0) return output.append(ready.bytes());
      try {
        batch = next();
      } catch (...) {
        failure = std::current_exception();
      }
    });
    if (failure) std::rethrow_exception(failure);
  }
}

/// Gives the packets of one file after another, a batch at a time, and keeps count of the rest.
class BatchReader {
 public:
  BatchReader(const Manifest& manifest, const PacketFiles& files, const FileOptions& options)
      : manifest_(manifest), files_(files), options_(options) {}

  /// A batch may be empty. With `only_pipes`, it passes over what is left of files of any other kind.
  std::optional<Packets> next(bool only_pipes = false) {
    if (options_.progress) options_.progress(bytes_read_);
    if (file_ && only_pipes && file_->source.size()) close_file(*file_);
    if (!file_) {
      const std::optional<Source> source = files_();
      if (source) file_.emplace(*source, PacketScanner(manifest_));
      return source ? std::optional(Packets()) : std::nullopt;
    }
    const std::uint64_t before = file_->scanner.bytes_fed();
    std::optional<Packets> packets = file_->scanner.feed(file_->source, options_.batch_bytes);
    bytes_read_ += file_->scanner.bytes_fed() - before;
    if (packets) return packets;
    packets = file_->scanner.finish();
    close_file(*file_);
    return packets;
  }

  Intake intake;
  bool has_ended_a_file = false;

 private:
  struct OpenFile {
    Source source;
    PacketScanner scanner;
  };

  void close_file(const OpenFile& file) {
    intake.verdicts[Verdict::kForeign] += file.scanner.foreign_packets();
    intake.skipped_bytes += file.scanner.skipped_bytes();
    if (intake.diagnosis.empty() && !file.scanner.diagnosis().empty())
      intake.diagnosis = file.source.name() + ": " + file.scanner.diagnosis();
    file_.reset();
    has_ended_a_file = true;
  }

  const Manifest& manifest_;
  const PacketFiles& files_;
  const FileOptions& options_;
  std::optional<OpenFile> file_;
  std::uint64_t bytes_read_ = 0;
};

// Takes a batch of consecutive generations of one rank from the front of the list, sends them, and lets go of them.
Packets send_and_release(Recoder& relay, std::deque<std::size_t>& due, const FileOptions& options) {
  const std::size_t first = due.front();
  const std::size_t rank = relay.rank(first);
  const std::size_t count = packets_for(options, rank);
  const std::size_t limit = first + batch_generations(relay.manifest(), options, count);
  std::size_t end = first;
  for (; end < limit && !due.empty() && due.front() == end && relay.rank(end) == rank; ++end) due.pop_front();
  Packets packets = relay.packets({first, end}, count);
  for (std::size_t generation = first; generation < end; ++generation) relay.release(generation);
  return packets;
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
  const std::vector<Generations> runs = encoding_runs(manifest, options);
  auto run = runs.begin();
  std::size_t generation = 0;
  write_batches(output, [&] -> std::optional<Packets> {
    if (options.progress) options.progress(std::min(layout.offset_of(generation), layout.size));
    if (run != runs.end() && generation == run->end) ++run;
    if (run == runs.end()) return std::nullopt;
    if (options.coding.seed && generation == run->begin) encoder = Encoder(manifest, source, options.coding, mode);
    // A pipe's generations go out one by one, since the next may be long in coming. The bytes are the same.
    const std::size_t first = std::exchange(generation, source.size() ? run->end : generation + 1);
    return encoder.packets({first, generation}, packets_for(options, layout.blocks_in(first)));
  });
  output.commit();
}

Intake recode_files(const Manifest& manifest, const PacketFiles& files, const Output& output,
                    const FileOptions& options) {
  Recoder relay(manifest, options.coding, {.directory = output.directory()});
  BatchReader reader(manifest, files, options);
  Tally& verdicts = reader.intake.verdicts;
  std::deque<std::size_t> due;
  bool ended = false;
  write_batches(output, [&] -> std::optional<Packets> {
    while (due.empty() && !ended) {
      const std::optional<Packets> packets = reader.next();
      ended = !packets;
      add_to(verdicts, packets ? relay.offer(*packets) : relay.flush());
      packets ? due.append_range(relay.take_filled()) : due.append_range(std::views::iota(0UZ, manifest.generations()));
    }
    return due.empty() ? std::nullopt : std::optional(send_and_release(relay, due, options));
  });
  if (manifest.generations() == 0 || verdicts[Verdict::kAccepted] > 0) output.commit();
  return reader.intake;
}

Intake verify_files(const Manifest& manifest, const PacketFiles& files, const FileOptions& options) {
  BatchReader reader(manifest, files, options);
  while (const std::optional<Packets> packets = reader.next()) {
    for (const Verdict verdict : verify(manifest, *packets, options.coding.device)) ++reader.intake.verdicts[verdict];
  }
  return reader.intake;
}

Intake decode_files(Decoder& decoder, const PacketFiles& files, const FileOptions& options) {
  BatchReader reader(decoder.manifest(), files, options);
  // A decoder that is complete from the start still reads a batch, so that a file of the wrong kind is reported.
  bool enough = false;
  while (const std::optional<Packets> packets = reader.next(enough)) {
    add_to(reader.intake.verdicts, decoder.offer(*packets));
    enough = enough || ((packets->size() > 0 || reader.has_ended_a_file) && decoder.complete());
  }
  add_to(reader.intake.verdicts, decoder.flush());
  return reader.intake;
}

}  // namespace hashweave
