// A packet's bytes. docs/formats.md specifies them.
#pragma once

#include "format/layout.hpp"
#include "hashweave/packets.hpp"

namespace hashweave {

inline constexpr std::array<std::uint8_t, 4> kPacketMagic{0x89, 'H', 'W', 'P'};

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

  /// The header at the start of `bytes`, if its magic, version and checksum are right.
  static std::optional<PacketHeader> read(ByteView bytes);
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
  PacketCodec(const Digest& file_id, const Layout& layout, Natural order);

  [[nodiscard]] bool owns(const PacketHeader& header) const { return header.file_id == file_id_; }
  /// Whether the generation exists, and the body has the size that its form needs.
  [[nodiscard]] bool is_consistent(const PacketHeader& header) const;

  /// For a whole packet with a consistent header. Fills both rows with numbers as wide as the order, and returns
  /// whether all are below it and a coefficient is nonzero. `coefficients` may be longer than the generation needs.
  [[nodiscard]] bool read_body(const PacketHeader& header, ByteView packet, std::span<Word> coefficients,
                               std::span<Word> payload) const;

  struct Draft {
    std::size_t generation;
    WireCoefficients coefficients;
    const Word* payload;
    unsigned words;  // of a symbol in `payload`, at most those of the order
  };
  void append(Packets& packets, std::span<const Draft> drafts) const;

  /// With so many bytes of coefficients.
  [[nodiscard]] std::size_t packet_bytes(std::size_t coefficient_bytes) const {
    return sizeof(PacketHeader) + coefficient_bytes + layout_.symbols * element_bytes_;
  }

 private:
  Digest file_id_;
  Layout layout_;
  Natural order_;
  std::size_t element_bytes_;
};

}  // namespace hashweave
