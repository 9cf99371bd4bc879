#pragma once

#include "hashweave/manifest.hpp"

namespace hashweave {

enum class Verdict : std::uint8_t {
  kAccepted,   ///< verified; a recoder or decoder also found it new, and kept it
  kRedundant,  ///< adds nothing to what is held, and may be valid or not
  kPolluted,   ///< well formed, but not a combination of the file's blocks
  kMalformed,  ///< cannot be parsed, holds a value out of range, or has only zero coefficients
  kForeign,    ///< names another file
};

/// Generations `begin` to `end - 1`.
struct Generations {
  Generations(std::size_t only) : begin(only), end(only + 1) {}  // NOLINT(google-explicit-constructor)
  Generations(std::size_t first, std::size_t past_last) : begin(first), end(past_last) {}

  std::size_t begin, end;
};

/// Packets in wire form, end to end. A copy has its own memory.
class Packets {
 public:
  Packets() = default;
  Packets(const Packets& other);
  Packets(Packets&& other) noexcept { swap(other); }
  Packets& operator=(Packets other) noexcept {
    swap(other);
    return *this;
  }
  ~Packets() = default;

  /// Splits whole packets that lie end to end in the caller's memory, without copying them. The memory must not change
  /// while they are in use, and `owner` is held that long. Throws InputError if the last packet is cut short.
  static Packets view(ByteView bytes, std::shared_ptr<const void> owner = {});
  /// Starts with no packets, and puts those that are added into the caller's memory. Adding more than fits throws
  /// InputError.
  static Packets into(std::span<std::uint8_t> room, std::shared_ptr<const void> owner = {});

  [[nodiscard]] std::size_t size() const { return ends_.size(); }
  [[nodiscard]] ByteView operator[](std::size_t index) const;
  [[nodiscard]] std::vector<ByteView> views() const;
  /// The one that each names. Throws InputError for a packet with no valid header.
  [[nodiscard]] std::vector<std::size_t> generations() const;
  /// All of them: the content of a packet file.
  [[nodiscard]] ByteView bytes() const { return {data_, ends_.empty() ? 0 : ends_.back()}; }

  void push_back(ByteView packet);
  /// Adds a packet of `size` zero bytes, to be filled in through writable().
  void grow(std::size_t size);
  void reserve(std::size_t more_bytes);
  [[nodiscard]] std::span<std::uint8_t> writable(std::size_t index);

 private:
  friend class PacketWriter;
  enum class Memory : std::uint8_t { kOwn, kCallersRoom, kReadOnly };

  void swap(Packets& other) noexcept;
  /// Adds a packet whose bytes are not initialised.
  std::uint8_t* extend(std::size_t size);

  std::uint8_t* data_ = nullptr;
  std::size_t capacity_ = 0;
  Memory memory_ = Memory::kOwn;
  std::shared_ptr<const void> owner_;
  std::vector<std::size_t> ends_;
};

/// Where a packet lies in its file.
struct PacketPlace {
  std::uint64_t offset;
  std::size_t size, generation;
};

/// Finds the packets in a packet file, given piece by piece. Damage loses only the packets that it hit.
/// For one thread at a time.
class PacketScanner {
 public:
  explicit PacketScanner(Manifest manifest) : manifest_(std::move(manifest)) {}

  /// The manifest's packets that are now complete. They have not been verified.
  Packets feed(ByteView piece);
  /// Feeds up to `limit` bytes of a source, from bytes_fed() on, without a further copy. It calls flush() if a pipe has
  /// paused. At the end of the source it gives nothing, and finish() gives the rest.
  std::optional<Packets> feed(const Source& source, std::size_t limit);
  /// For a live stream that has paused. A packet that ends like the start of a header is held until more bytes show
  /// whether it was cut. This gives it now.
  Packets flush();
  /// The last ones, at the end of the file. The scanner can then take another file.
  Packets finish();

  /// Where the packets that the last call gave lie in their file.
  [[nodiscard]] const std::vector<PacketPlace>& places() const { return places_; }
  /// The bytes of the current file so far.
  [[nodiscard]] std::uint64_t bytes_fed() const { return settled_bytes_ + pending_.size(); }
  /// A scanner that starts this many bytes before an offset finds the same packets from there on as one that starts at
  /// the beginning.
  [[nodiscard]] std::size_t reach() const;

  /// Packets of other files, which are passed over.
  [[nodiscard]] std::uint64_t foreign_packets() const { return foreign_packets_; }
  /// Bytes in no packet that was returned: junk, cut packets and foreign ones.
  [[nodiscard]] std::uint64_t skipped_bytes() const { return skipped_bytes_; }

  /// After finish(), why bytes were skipped, if that is known: a file of another kind, of a newer version, or altered
  /// as text.
  [[nodiscard]] const std::string& diagnosis() const { return diagnosis_; }

 private:
  struct Pending {
    Pending() = default;
    Pending(const Pending& other);
    Pending& operator=(const Pending& other);
    ~Pending() = default;

    [[nodiscard]] std::size_t size() const { return used; }
    [[nodiscard]] ByteView bytes() const { return {memory.get(), used}; }
    /// Gives room for so many bytes after those in use.
    std::span<std::uint8_t> room(std::size_t bytes);

    std::shared_ptr<std::uint8_t> memory;
    std::size_t used = 0, capacity = 0;
  };

  enum class Moment : std::uint8_t { kMoreFollows, kPause, kEnd };
  /// Scans the pending bytes, of which the last `fresh` have just been written.
  Packets advance(std::size_t fresh, Moment moment);
  /// Adds to the places, and returns how many of the pending bytes it is done with.
  std::size_t scan(bool at_end);

  Manifest manifest_;
  Pending pending_;
  std::uint64_t settled_bytes_ = 0;  // of the current file, before the pending ones
  std::vector<PacketPlace> places_;
  bool flushed_ = false;  // the packet at the start of `pending_` has been given
  Bytes start_;           // of the current file
  bool saw_header_ = false;
  std::string diagnosis_;
  std::uint64_t foreign_packets_ = 0;
  std::uint64_t skipped_bytes_ = 0;
};

}  // namespace hashweave
