#pragma once

#include "hashweave/packets.hpp"

/// The classes here may be called from several threads; calls on one object take turns. Packets are read where they
/// lie, so their bytes must not change during a call.
namespace hashweave {

/// The most that one call makes for each generation.
inline constexpr std::size_t kMaxPacketsPerGeneration = std::size_t{1} << 20;

struct CodingOptions {
  Device device{};
  /// Makes the coding coefficients repeatable. They come from the OS otherwise. Verification never uses it.
  std::optional<std::uint64_t> seed{};
};

/// How a receiver bounds its memory.
struct SpillOptions {
  /// What it holds beyond this goes to a file. The generations that a call is working on come on top.
  std::size_t memory_bytes = std::size_t{128} << 20;
  /// By default that of a decoder's output file, or else the system's temporary one.
  std::filesystem::path directory{};
};

/// How many packets got each verdict.
struct Tally {
  std::array<std::uint64_t, 5> counts{};

  std::uint64_t& operator[](Verdict verdict) { return counts[static_cast<std::size_t>(verdict)]; }
};

/// Makes packets from the published file.
class Encoder {
 public:
  /// A systematic encoder sends each generation's blocks as they are, once, and random combinations after that.
  enum class Mode : std::uint8_t { kRandom, kSystematic };

  Encoder(const Manifest& manifest, const Source& source, const CodingOptions& options = {}, Mode mode = Mode::kRandom);

  /// `count` new packets for each generation; by default, as many as it has blocks.
  /// They are added to `into`, which may be Packets::into() of the caller's memory.
  /// Throws InputError if the source is not what was published, and ManifestError if a block's signature is wrong.
  [[nodiscard]] Packets packets(Generations generations, std::optional<std::size_t> count = {}, Packets into = {});
  /// Makes those checks now, and makes no packet. It reads the generations from the source.
  void validate(Generations generations);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Checks every packet, with no state: kAccepted means valid, and none is kRedundant.
std::vector<Verdict> verify(const Manifest& manifest, std::span<const ByteView> packets, Device device = {});
inline std::vector<Verdict> verify(const Manifest& manifest, const Packets& packets, Device device = {}) {
  return verify(manifest, packets.views(), device);
}

/// Verifies packets and keeps those that are new: what Recoder and Decoder share.
class Receiver {
 public:
  /// One verdict a packet. A bad packet never throws; a bad manifest does.
  std::vector<Verdict> add(std::span<const ByteView> packets);
  std::vector<Verdict> add(const Packets& packets) { return add(packets.views()); }

  /// As add(), but a packet may wait unchecked until its generation has enough, which is many times faster if they are
  /// shuffled. Counts the verdicts reached in this call.
  Tally offer(std::span<const ByteView> packets);
  Tally offer(const Packets& packets) { return offer(packets.views()); }
  /// Judges the packets that wait. add() does so too.
  Tally flush();

  /// `count` new packets for each generation; by default, as many as its rank. One with nothing held gives none.
  /// Over the integers, packets too large to be mixed within the bounds are forwarded as they are.
  /// They are added to `into`, as by an Encoder.
  [[nodiscard]] Packets packets(Generations generations, std::optional<std::size_t> count = {}, Packets into = {});

  [[nodiscard]] const Manifest& manifest() const;
  /// The independent packets accepted for a generation.
  [[nodiscard]] std::size_t rank(std::size_t generation) const;
  /// Packets that bring a new receiver to the same ranks, in each generation for which packets() gives any.
  [[nodiscard]] Packets snapshot() const;
  /// The generations whose rank has become full since the last call.
  std::vector<std::size_t> take_filled();

 protected:
  struct State;
  explicit Receiver(std::shared_ptr<State> state) : state_(std::move(state)) {}
  [[nodiscard]] State& state() const { return *state_; }

 private:
  std::shared_ptr<State> state_;
};

/// A relay: mixes verified packets into new ones without decoding them.
class Recoder : public Receiver {
 public:
  explicit Recoder(const Manifest& manifest, const CodingOptions& options = {}, const SpillOptions& spilling = {});

  /// Frees a generation for good: it gives no more packets, and those that arrive for it are kRedundant.
  void release(std::size_t generation);
};

/// Rebuilds the file, each generation as soon as its rank is full. It can send finished generations too, unless they
/// went to a stream, or went to a file while the manifest lacks its block signatures.
class Decoder : public Receiver {
 public:
  /// Keeps the file in memory, for read().
  explicit Decoder(const Manifest& manifest, Device device = {}, const SpillOptions& spilling = {});
  /// Writes each finished generation to `output`, and commits it with the last. With Output::resumable_file(), it
  /// starts from what an earlier decoder left, having hashed each generation and verified each packet again.
  Decoder(const Manifest& manifest, const Output& output, Device device = {}, const SpillOptions& spilling = {});

  /// Whether every generation has been decoded, has matched its digest and has been stored.
  [[nodiscard]] bool complete() const;
  /// The file. Throws InputError if it is not complete, or went to an output.
  [[nodiscard]] Bytes read() const;
  /// Copies the file into the caller's memory, which must be exactly as long.
  void read_into(std::span<std::uint8_t> file) const;
  /// Throws what read() would.
  void require_readable() const;
  /// One finished generation, from memory or from the output file.
  [[nodiscard]] Bytes read(std::size_t generation) const;

  /// Saves the unfinished generations' packets if the output is resumable, and lets go of it. So does destruction,
  /// which cannot report a failure.
  void close();

 private:
  struct Solving;
  [[nodiscard]] Solving& self() const;
};

}  // namespace hashweave
