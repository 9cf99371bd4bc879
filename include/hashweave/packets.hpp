#pragma once

#include "hashweave/manifest.hpp"

namespace hashweave {

enum class Verdict : std::uint8_t {
  kAccepted,   ///< verified; a recoder or decoder also found it new, and kept it
  kRedundant,  ///< adds nothing to what is held, so dropped unchecked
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

/// Packets in wire form, end to end.
class Packets {
 public:
  [[nodiscard]] std::size_t size() const { return ends_.size(); }
  [[nodiscard]] ByteView operator[](std::size_t index) const;
  [[nodiscard]] std::vector<ByteView> views() const;
  /// The one that each names. Throws InputError for a packet with no valid header.
  [[nodiscard]] std::vector<std::size_t> generations() const;
  /// All of them: the content of a packet file.
  [[nodiscard]] ByteView bytes() const { return bytes_; }

  void push_back(ByteView packet);
  /// Adds a packet of `size` zero bytes, to be filled in through writable().
  void grow(std::size_t size);
  void reserve(std::size_t more_bytes);
  [[nodiscard]] std::span<std::uint8_t> writable(std::size_t index);

 private:
  Bytes bytes_;
  std::vector<std::size_t> ends_;
};

/// Finds the packets in a packet file, given piece by piece. Damage loses only the packets that it hit.
/// For one thread at a time.
class PacketScanner {
 public:
  explicit PacketScanner(Manifest manifest) : manifest_(std::move(manifest)) {}

  /// The manifest's packets that are now complete. They have not been verified.
  Packets feed(ByteView piece);
  /// For a live stream that has paused. A packet that ends like the start of a header is held until more bytes show
  /// whether it was cut. This gives it now.
  Packets flush();
  /// The last ones, at the end of the file. The scanner can then take another file.
  Packets finish();

  /// Packets of other files, which are passed over.
  [[nodiscard]] std::uint64_t foreign_packets() const { return foreign_packets_; }
  /// Bytes in no packet that was returned: junk, cut packets and foreign ones.
  [[nodiscard]] std::uint64_t skipped_bytes() const { return skipped_bytes_; }

  /// After finish(), why bytes were skipped, if that is known: a file of another kind, of a newer version, or altered
  /// as text.
  [[nodiscard]] const std::string& diagnosis() const { return diagnosis_; }

 private:
  /// Returns how many bytes it is done with.
  std::size_t scan(ByteView bytes, bool at_end, Packets& packets);

  Manifest manifest_;
  Bytes pending_;
  bool flushed_ = false;  // the packet at the start of `pending_` has been given
  Bytes start_;           // of the current file
  bool saw_header_ = false;
  std::string diagnosis_;
  std::uint64_t foreign_packets_ = 0;
  std::uint64_t skipped_bytes_ = 0;
};

}  // namespace hashweave
