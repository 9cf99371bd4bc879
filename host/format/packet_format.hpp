// A packet's bytes. docs/formats.md specifies them.
#pragma once

#include "format/coding_ring.hpp"
#include "format/fields.hpp"
#include "format/layout.hpp"
#include "format/rows.hpp"
#include "hashweave/packets.hpp"

namespace hashweave {

enum class CoefficientForm : std::uint8_t { kIndex, kSeed, kVector };

struct PacketHeader {
  std::array<std::uint8_t, 4> magic;
  std::uint8_t version;
  CoefficientForm form;
  std::uint16_t coefficient_width;  // in bytes, of each entry of a vector; 0 in the other forms
  Digest file_id;
  std::uint32_t generation;
  std::uint32_t body_bytes;
  std::array<std::uint8_t, 4> checksum;

  /// The header at the start of `bytes`, if its magic and checksum are right. Every version has those two, and its
  /// number.
  static std::optional<PacketHeader> read(ByteView bytes);
  /// Whatever stands there, with zeros past the end of the bytes.
  static PacketHeader read_unchecked(ByteView bytes);
  [[nodiscard]] bool has_known_version() const;
  [[nodiscard]] std::size_t packet_bytes() const { return sizeof(PacketHeader) + body_bytes; }
};
static_assert(sizeof(PacketHeader) == 52, "the struct is the wire form");

/// The parts of a packet, where they lie. Its numbers are little-endian, and need not be aligned.
struct PacketView {
  std::uint32_t generation = 0;
  CoefficientForm form = CoefficientForm::kIndex;
  std::uint64_t index_or_seed = 0;
  unsigned coefficient_bits = 1;        // every coefficient is below 2^coefficient_bits
  std::uint32_t coefficient_width = 0;  // in bytes, of each entry of a vector
  std::uint32_t symbol_width = 0;
  const std::uint8_t* coefficients = nullptr;  // null unless they are a vector
  const std::uint8_t* signature = nullptr;
  const std::uint8_t* payload = nullptr;

  [[nodiscard]] bool is_uncoded() const { return form == CoefficientForm::kIndex; }
  void set_payload(const Matrices& stack, std::size_t matrix, std::size_t row) {
    payload = bytes_of(stack.row(matrix, row)).data();
    symbol_width = stack.words * sizeof(Word);
  }
};

/// Reads and writes the packets of one file.
class PacketCodec {
 public:
  /// The ring must outlive it.
  PacketCodec(const Digest& file_id, const Layout& layout, const CodingRing& ring, std::size_t signature_bytes);

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const CodingRing& ring() const { return ring_; }
  [[nodiscard]] const RowLayout& row_layout() const { return row_layout_; }

  [[nodiscard]] bool owns(const PacketHeader& header) const { return header.file_id == file_id_; }
  /// Whether the generation exists, and the body has a size that its form allows.
  [[nodiscard]] bool is_consistent(const PacketHeader& header) const;

  /// For a whole packet with a consistent header. It gives nothing if the body has the wrong size, or if the
  /// coefficients are out of range or all zero. The payload's range and the signature are left to check.
  [[nodiscard]] std::optional<PacketView> view(const PacketHeader& header, ByteView bytes) const;
  /// Does the same for one row of row_layout().
  [[nodiscard]] std::optional<PacketView> view(std::size_t generation, const Rows& row) const;
  /// A packet with the coefficients in that row, in the shortest form that they have. Its other parts are not set.
  [[nodiscard]] PacketView with_coefficients(std::size_t generation, std::span<const Word> row, unsigned words) const;

  /// Fills a row of numbers of so many words, with zeros after the generation's blocks.
  void read_coefficients(const PacketView& packet, std::span<Word> row, unsigned words) const;
  /// Each fills one row of its part of row_layout().
  void read_payload(const PacketView& packet, std::span<Word> row) const;
  void read_signature(const PacketView& packet, std::span<Word> row) const;

  /// The most bytes that write() can take. In a field it takes exactly so many.
  [[nodiscard]] std::size_t room_for(const PacketView& packet) const { return packet_bytes(wire_bytes(packet)); }
  [[nodiscard]] std::size_t payload_offset(const PacketView& packet) const {
    return bytes_before_payload(wire_bytes(packet));
  }
  /// Returns the packet's size. Its payload may be in place already.
  std::size_t write(const PacketView& packet, std::uint8_t* out) const;

  /// The longest with so many bytes of coefficients.
  [[nodiscard]] std::size_t packet_bytes(std::size_t coefficient_bytes) const {
    return bytes_before_payload(coefficient_bytes) + layout_.symbols * ring_.symbol_limit().bytes().size();
  }

 private:
  /// The bytes that write() gives the coefficients.
  [[nodiscard]] std::size_t wire_bytes(const PacketView& packet) const;
  [[nodiscard]] std::size_t bytes_before_payload(std::size_t coefficient_bytes) const;
  /// Empty if the form or the width is wrong.
  [[nodiscard]] std::optional<std::size_t> coefficient_bytes(const PacketHeader& header) const;

  Digest file_id_;
  Layout layout_;
  const CodingRing& ring_;
  RowLayout row_layout_;
};

}  // namespace hashweave
