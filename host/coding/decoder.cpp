#include "coding/block_sender.hpp"
#include "coding/receiver_state.hpp"
#include "coding/solving.hpp"

namespace hashweave {
namespace {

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
        finished(layout.generations()),
        sender(manifest.state(), mixer, device, [this](std::size_t generation, std::size_t) {
          const Bytes bytes = bytes_of_finished(generation);
          return read_blocks(Source::memory(bytes), layout, 0, bytes.size());
        }) {}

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
      packet_store.adopt(journal, layout.generations());
      owns_journal = true;
      const std::uint64_t left = std::min(written->size().value_or(0), layout.size);
      const std::size_t present = left == layout.size ? layout.generations() : left / layout.generation_bytes();
      std::vector<char> intact(present);
      parallel_for(present, layout.generation_bytes(),
                   [&](std::size_t g) { intact[g] = read_back(*written, g) ? 1 : 0; });
      for (std::size_t generation = 0; generation < present; ++generation) {
        if (intact[generation] == 0) continue;
        drop(generation);
        ranks[generation] = layout.blocks_in(generation);
        closed[generation] = finished[generation] = true;
        filled.push_back(generation);
      }
      solved = filled.size();
      for (const std::size_t generation : packet_store.generations()) waiting.insert(generation);
      Tally unused;
      accept_all_waiting(unused);
    }
    settle();
  }

  // A generation's packets are dropped only once its bytes are stored, so a failure here loses nothing.
  void settle() override {
    while (solved < filled.size()) {
      const std::size_t blocks = layout.blocks_in(filled[solved]);
      const std::size_t limit = kWorkingBytes / 2 / (blocks * row_layout.words() * sizeof(Word));
      std::vector<Held> rows;
      std::vector<FullGeneration> run;
      for (const std::size_t generation : std::span(filled).subspan(solved)) {
        if (!run.empty() && (run.size() >= limit || layout.blocks_in(generation) != blocks)) break;
        run.push_back({generation, rows.emplace_back(held(generation)), echelon_of(generation)});
      }
      for (Bytes& bytes : solve_generations(manifest.state(), solver(), prime, run)) {
        store(filled[solved], std::move(bytes));
        ++solved;
      }
    }
    if (complete || solved < layout.generations()) return;
    if (output) output->commit(layout.size);
    complete = true;
    if (!journal.empty()) std::filesystem::remove(journal);
  }

  void store(std::size_t generation, Bytes bytes) {
    if (bytes.empty()) {
      contradicted = true;
      throw ManifestError("the manifest contradicts itself: the verified packets of generation " +
                          std::to_string(generation) + " do not decode to bytes with its digest");
    }
    if (output) {
      output->write(layout.offset_of(generation), bytes);
    } else {
      in_memory[generation] = std::move(bytes);
    }
    finished[generation] = true;
    echelon_store.erase(generation);
    // Without the blocks' signatures, only its packets can stand for it in a snapshot.
    if (output || sender.can_send()) drop(generation);
  }

  [[nodiscard]] std::optional<Bytes> read_back(const Source& file, std::size_t generation) const {
    Bytes bytes(layout.bytes_in(generation));
    const bool whole = file.read(layout.offset_of(generation), bytes) == bytes.size();
    if (!whole || crypto::sha256(bytes) != manifest.state().record.digests[generation]) return std::nullopt;
    return bytes;
  }

  void require_finished(std::size_t generation) const {
    if (finished[generation]) return;
    throw InputError("the file is not complete: generation " + std::to_string(generation) + " has " +
                     std::to_string(ranks[generation]) + " of the " + std::to_string(layout.blocks_in(generation)) +
                     " packets that it needs");
  }

  [[nodiscard]] Bytes bytes_of_finished(std::size_t generation) const {
    require_finished(generation);
    if (!output) return in_memory.at(generation);
    if (!written) throw InputError("this decoder writes to a stream, which cannot be read back");
    std::optional<Bytes> bytes = read_back(*written, generation);
    if (!bytes) throw InputError(written->name() + " has changed since it was decoded");
    return std::move(*bytes);
  }

  void send_finished(Packets& packets, std::size_t generation, std::optional<std::size_t> count) override {
    if (sender.can_send() && (written || !output))
      sender.send(packets, generation, 1, {0, count ? 0 : layout.blocks_in(generation), count.value_or(0)});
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
  std::map<std::size_t, Bytes> in_memory;
  std::vector<bool> finished;
  BlockSender sender;
  std::size_t solved = 0;  // of `filled`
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

Bytes Decoder::read() const {
  const std::scoped_lock lock(self().mutex);
  self().require_open();
  if (self().output) throw InputError("this decoder writes to its output, so read the file there");
  self().settle();
  for (std::size_t generation = 0; generation < self().finished.size(); ++generation)
    self().require_finished(generation);
  Bytes file;
  file.reserve(self().layout.size);
  ask_for_huge_pages(file.data(), file.capacity());
  for (const auto& [generation, bytes] : self().in_memory) file.insert(file.end(), bytes.begin(), bytes.end());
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
