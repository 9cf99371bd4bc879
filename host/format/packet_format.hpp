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
  [[nodiscard]] bool has_known_version() const;
  [[nodiscard]] std::size_t packet_bytes() const { return sizeof(PacketHeader) + body_bytes; }
};
static_assert(sizeof(PacketHeader) == 52, "the struct is the wire form");

/// A packet's coefficients as they go on the wire.
struct WireCoefficients {
  CoefficientForm form;
  std::uint16_t width;
  Bytes bytes;

  static WireCoefficients of_block(std::uint32_t index);
  static WireCoefficients of_seed(std::uint64_t seed);
  /// An index if the row is a unit vector, or else a vector as wide as its largest entry.
  static WireCoefficients of_row(std::span<const Word> row, unsigned words);
};

/// Reads and writes the packets of one file.
class PacketCodec {
 public:
  PacketCodec(const Digest& file_id, const Layout& layout, const CodingRing& ring, std::size_t signature_bytes);

  [[nodiscard]] const RowLayout& row_layout() const { return row_layout_; }

  [[nodiscard]] bool owns(const PacketHeader& header) const { return header.file_id == file_id_; }
  /// Whether the generation exists, and the body has a size that its form allows.
  [[nodiscard]] bool is_consistent(const PacketHeader& header) const;

  /// For a whole packet with a consistent header. Fills one row of row_layout(), unless the body has the wrong size.
  [[nodiscard]] bool read_body(const PacketHeader& header, ByteView packet, const Rows& row) const;
  /// Whether a row's numbers are within the ring's limits, a coefficient is nonzero, and the padding is zero. The
  /// signature's value is the scheme's to check.
  [[nodiscard]] bool is_in_range(std::size_t generation, const Rows& row) const;

  struct Draft {
    std::size_t generation;
    WireCoefficients coefficients;
    std::span<const Word> payload;
    const Word* signature;
  };
  void append(Packets& packets, std::span<const Draft> drafts) const;

  /// The longest with so many bytes of coefficients.
  [[nodiscard]] std::size_t packet_bytes(std::size_t coefficient_bytes) const {
    return bytes_before_payload(coefficient_bytes) + layout_.symbols * ring_.symbol_limit().bytes().size();
  }

 private:
  [[nodiscard]] std::size_t bytes_before_payload(std::size_t coefficient_bytes) const;
  /// Empty if the form or the width is wrong.
  [[nodiscard]] std::optional<std::size_t> coefficient_bytes(const PacketHeader& header) const;

  Digest file_id_;
  Layout layout_;
  const CodingRing& ring_;
  RowLayout row_layout_;
};

}  // namespace hashweave
