#include <exception>

#include "coding/batches.hpp"
#include "coding/block_sender.hpp"
#include "coding/receiver_state.hpp"
#include "coding/solving.hpp"
#include "coding/source_blocks.hpp"

namespace hashweave {
namespace {

using Phase = Generation::Phase;

// After an attempt to solve first has failed, so many generations are checked first for each that it was wasted on.
// An attacker can therefore waste a sixteenth of the work at most.
constexpr std::size_t kCheckedForEachFailure = 16;
constexpr std::size_t kMinCheckedAfterFailure = 64;

SpillOptions beside(const std::optional<Output>& output, SpillOptions spilling) {
  if (output && spilling.directory.empty()) spilling.directory = output->directory();
  return spilling;
}

}  // namespace

struct Decoder::Solving : State {
  Solving(const Manifest& its_manifest, std::optional<Output> its_output, Device its_device,
          const SpillOptions& spilling)
      : State(its_manifest, {its_device}, beside(its_output, spilling)),
        output(std::move(its_output)),
        written(output ? output->written() : std::nullopt),
        journal(output ? output->journal() : std::filesystem::path()),
        sender(
            manifest.state(), mixer, device, [this](Range) { return std::bind_front(&Solving::load, this); },
            BlockSender::Reading::kRepeatable) {
    if (output) output->require_room(layout.size);
  }

  Solving(const Solving&) = delete;
  Solving& operator=(const Solving&) = delete;
  ~Solving() override {
    try {
      if (origin.is_this_process()) close();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): what could not be saved is fetched again
    }
  }

  // Nothing that an earlier process left is believed.
  void start() {
    if (written && !journal.empty()) {
      packet_store.adopt(journal);
      owns_journal = true;
      const std::uint64_t left = std::min(written->size().value_or(0), layout.size);
      const std::size_t present = left == layout.size ? layout.generations() : left / layout.generation_bytes();
      std::vector<char> intact(present);
      parallel_for(present, layout.generation_bytes(),
                   [&](std::size_t g) { intact[g] = read_back(*written, g) ? 1 : 0; });
      for (std::size_t generation = 0; generation < present; ++generation) {
        if (intact[generation] == 0) continue;
        drop(generation);
        fill(generation, Phase::kFinished);
        sender.require_check(generation);
      }
      for (const std::size_t generation : packet_store.generations()) waiting.insert(generation);
      Tally unused;
      accept_all_waiting(unused);
    }
    settle();
  }

  // Packets that solve to the generation's bytes are true combinations, so they need no other check. That says nothing
  // of a signature, and over the integers a solution is not computed modulo anything public.
  void solve_first(std::vector<Trial*>& trials) override {
    if (codec.row_layout().signature_bytes > 0 || codec.ring().integers() != nullptr) return;
    if (std::exchange(bad_packets_seen, bad_packets) != bad_packets)
      check_first = std::max(check_first, kMinCheckedAfterFailure);
    std::vector<Trial*> tried;
    std::vector<LinearSystem> systems;
    for (Trial* const trial : trials) {
      if (!trial->fills()) continue;
      if (check_first > 0) {
        --check_first;
      } else {
        tried.push_back(trial);
        systems.push_back(independence().system_of(*trial));
      }
    }
    // A generation that cannot be stored goes the long way, which keeps its packets and then reports the cause.
    const auto try_write = [&](std::size_t generation, ByteView bytes) {
      try {
        if (output) output->write(layout.offset_of(generation), bytes);
        return true;
      } catch (const std::system_error&) {
        return false;
      }
    };
    std::vector<OwnedBytes> contents(systems.size());
    solver().attempt(systems, [&](const LinearSystem& system, const OwnedBytes& bytes) {
      if (written && !try_write(system.generation, bytes)) return;
      contents[&system - systems.data()] = written ? OwnedBytes{bytes, nullptr} : bytes;
    });
    std::size_t failures = 0;
    for (std::size_t i = 0; i < systems.size(); ++i) {
      const std::size_t generation = systems[i].generation;
      if (contents[i].empty() || !systems[i].has_diagonal_pivots ||
          std::ranges::any_of(tried[i]->chosen, &Packet::is_bad) || (!written && !try_write(generation, contents[i]))) {
        check_first = std::max(kMinCheckedAfterFailure, ++failures * kCheckedForEachFailure);
        continue;
      }
      if (!output) in_memory[generation] = contents[i];
      for (Packet* const packet : tried[i]->chosen) packet->verdict = Verdict::kAccepted;
      fill(generation, Phase::kFinished);
      sender.require_check(generation);
      drop(generation);
    }
    std::erase_if(trials, [&](const Trial* trial) { return generations[trial->generation].phase == Phase::kFinished; });
  }

  // A generation's packets are dropped only once its bytes are stored, so a failure here loses nothing.
  void settle() override {
    std::vector<std::size_t> full;
    std::ranges::copy_if(std::span(filled).subspan(settled), std::back_inserter(full),
                         [&](std::size_t generation) { return generations[generation].phase == Phase::kFull; });
    const auto bytes_in = [&](std::size_t i) { return packet_store.bytes_to_load(full[i]) + layout.bytes_in(full[i]); };
    for_each_batch(full.size(), kBatchBytes, bytes_in,
                   [&](std::size_t first, std::size_t count) { finish(std::span(full).subspan(first, count)); });
    settled = filled.size();
    if (complete || settled < layout.generations()) return;
    if (output) output->commit(layout.size);
    complete = true;
    if (!journal.empty()) std::filesystem::remove(journal);
  }

  void finish(std::span<const std::size_t> full) {
    std::vector<PacketStore::Loaded> lists;
    std::vector<LinearSystem> systems;
    std::map<std::size_t, OwnedBytes> contents;
    for (const std::size_t generation : full) {
      lists.push_back(held(generation));
      systems.emplace_back(generation, layout.blocks_in(generation), lists.back().packets, PacketList());
      contents[generation];
    }
    solver().solve(
        systems, [&](const LinearSystem& system, const OwnedBytes& bytes) { contents.at(system.generation) = bytes; });
    for (const std::size_t generation : full) store(generation, contents[generation]);
  }

  void store(std::size_t generation, const OwnedBytes& bytes) {
    if (bytes.empty()) {
      contradicted = true;
      throw ManifestError("the manifest contradicts itself: the verified packets of generation " +
                          std::to_string(generation) + " do not decode to bytes with its digest");
    }
    if (output) {
      output->write(layout.offset_of(generation), bytes);
    } else {
      in_memory[generation] = bytes;
    }
    generations[generation].phase = Phase::kFinished;
    // Without the blocks' signatures, only its packets can stand for it in a snapshot.
    if (output || sender.can_send()) drop(generation);
  }

  [[nodiscard]] Solver solver() const { return {manifest.state(), device, prime}; }

  [[nodiscard]] std::optional<Bytes> read_back(const Source& file, std::size_t generation) const {
    Bytes bytes(layout.bytes_in(generation));
    const bool whole = file.read(layout.offset_of(generation), bytes) == bytes.size();
    if (!whole || crypto::sha256(bytes) != manifest.state().record.digests[generation]) return std::nullopt;
    return bytes;
  }

  void require_finished(std::size_t generation) const {
    if (generations[generation].phase == Phase::kFinished) return;
    throw InputError("the file is not complete: generation " + std::to_string(generation) + " has " +
                     std::to_string(generations[generation].rank) + " of the " +
                     std::to_string(layout.blocks_in(generation)) + " packets that it needs");
  }

  [[nodiscard]] Bytes bytes_of_finished(std::size_t generation) const {
    require_finished(generation);
    if (!output) return {std::from_range, in_memory.at(generation)};
    if (!written) throw InputError("this decoder writes to a stream, which cannot be read back");
    std::optional<Bytes> bytes = read_back(*written, generation);
    if (!bytes) refuse_changed_output(*written);
    return std::move(*bytes);
  }

  [[noreturn]] static void refuse_changed_output(const Source& file) {
    throw InputError(file.name() + " has changed since it was decoded");
  }

  void load(std::size_t generation, const Matrices& blocks) const {
    const Source source = written ? *written : Source::memory(in_memory.at(generation));
    const std::uint64_t offset = written ? layout.offset_of(generation) : 0;
    if (read_blocks(source, offset, layout.bytes_in(generation), layout, blocks) !=
        manifest.state().record.digests[generation])
      refuse_changed_output(source);
  }

  void send_finished(Packets& packets, Range range, std::optional<std::size_t> count) override {
    if (sender.can_send() && (written || !output))
      sender.send(packets, range, {0, count ? 0 : layout.blocks_in(range.first), count.value_or(0)});
  }

  void require_open() const override {
    if (is_closed) throw InputError("the decoder has been closed");
  }

  // The files are let go even if saving fails. What a manifest that contradicts itself has led to is not kept.
  void close() {
    if (std::exchange(is_closed, true)) return;
    if (!origin.is_this_process()) journal.clear();  // it is the parent's to save or to remove
    const bool resumable = !journal.empty() && !complete && !contradicted;
    const bool has_packets = resumable && !packet_store.generations().empty();
    std::exception_ptr failure;
    try {
      if (has_packets) packet_store.spill(0);
    } catch (const std::system_error&) {
      failure = std::current_exception();
    }
    packet_store.close();
    echelon_store.close();
    in_memory.clear();
    written.reset();
    if (owns_journal && !journal.empty() && !complete && !has_packets) std::filesystem::remove(journal);
    if (output && !journal.empty() && contradicted) output->discard_for_good();
    output.reset();
    if (failure) std::rethrow_exception(failure);
  }

  std::optional<Output> output;
  std::optional<Source> written;
  std::filesystem::path journal;
  Origin origin;
  std::map<std::size_t, OwnedBytes> in_memory;
  BlockSender sender;
  std::size_t settled = 0;      // so many of `filled` are finished
  std::size_t check_first = 0;  // for so many more generations
  std::uint64_t bad_packets_seen = 0;
  bool owns_journal = false;
  bool complete = false;
  bool contradicted = false;
  bool is_closed = false;
};

Decoder::Decoder(const Manifest& manifest, Device device, const SpillOptions& spilling)
    : Receiver(std::make_shared<Solving>(manifest, std::nullopt, device, spilling)) {
  self().start();
}

Decoder::Decoder(const Manifest& manifest, const Output& output, Device device, const SpillOptions& spilling)
    : Receiver(std::make_shared<Solving>(manifest, output, device, spilling)) {
  self().start();
}

Decoder::Solving& Decoder::self() const { return static_cast<Solving&>(state()); }

bool Decoder::complete() const {
  const std::scoped_lock lock(self().mutex);
  return self().complete;
}

void Decoder::require_readable() const {
  const std::scoped_lock lock(self().mutex);
  self().require_open();
  if (self().output) throw InputError("this decoder writes to its output, so read the file there");
  self().settle();
  for (std::size_t generation = 0; generation < self().generations.size(); ++generation)
    self().require_finished(generation);
}

void Decoder::read_into(std::span<std::uint8_t> file) const {
  require_readable();
  const Layout& layout = self().layout;
  if (file.size() != layout.size)
    throw InputError("the buffer has " + std::to_string(file.size()) + " bytes, but the file has " +
                     std::to_string(layout.size));
  const std::scoped_lock lock(self().mutex);
  self().require_open();
  parallel_for(layout.generations(), layout.generation_bytes() / 4, [&](std::size_t generation) {
    std::ranges::copy(self().in_memory.at(generation), &file[layout.offset_of(generation)]);
  });
}

Bytes Decoder::read() const {
  require_readable();
  Bytes file;
  file.reserve(self().layout.size);
  ask_for_huge_pages(file.data(), file.capacity());
  file.resize(self().layout.size);
  read_into(file);
  return file;
}

Bytes Decoder::read(std::size_t generation) const {
  self().layout.check_generations(generation, generation + 1);
  const std::scoped_lock lock(self().mutex);
  self().require_open();
  self().settle();
  return self().bytes_of_finished(generation);
}

void Decoder::close() {
  const std::scoped_lock lock(self().mutex);
  self().close();
}

}  // namespace hashweave
