#include "format/packet_format.hpp"

#include <cstring>

#include "base/crypto.hpp"
#include "base/packing.hpp"
#include "base/philox.hpp"
#include "base/threads.hpp"

namespace hashweave {
namespace {

constexpr std::uint8_t kPacketVersion = 1;

using SymbolWidth = std::uint16_t;

template <class Value>
ByteView view_of(const Value& value) {
  return {reinterpret_cast<const std::uint8_t*>(&value), sizeof value};
}

template <class Value>
Value read_value(ByteView bytes) {
  Value value{};
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

auto checksum_of(const PacketHeader& header) {
  const Digest digest = crypto::sha256(view_of(header).first(offsetof(PacketHeader, checksum)));
  return read_value<decltype(header.checksum)>(digest);
}

}  // namespace

std::optional<PacketHeader> PacketHeader::read(ByteView bytes) {
  if (bytes.size() < sizeof(PacketHeader)) return std::nullopt;
  const auto header = read_value<PacketHeader>(bytes);
  if (header.magic != kPacketMagic || header.checksum != checksum_of(header)) return std::nullopt;
  return header;
}

bool PacketHeader::has_known_version() const { return version == kPacketVersion; }

WireCoefficients WireCoefficients::of_block(std::uint32_t index) {
  return {CoefficientForm::kIndex, 0, {view_of(index).begin(), view_of(index).end()}};
}

WireCoefficients WireCoefficients::of_seed(std::uint64_t seed) {
  return {CoefficientForm::kSeed, 0, {view_of(seed).begin(), view_of(seed).end()}};
}

WireCoefficients WireCoefficients::of_row(std::span<const Word> row, unsigned words) {
  const unsigned bits = max_bits(row, words);
  if (bits == 1 && std::ranges::count(row, 1) == 1) return of_block((std::ranges::find(row, 1) - row.begin()) / words);
  const auto width = static_cast<std::uint16_t>(divide_up(std::max(bits, 1U), 8));
  WireCoefficients vector{CoefficientForm::kVector, width, Bytes(row.size() / words * width)};
  pack(row.data(), words, vector.bytes, width);
  return vector;
}

PacketCodec::PacketCodec(const Digest& file_id, const Layout& layout, const CodingRing& ring,
                         std::size_t signature_bytes)
    : file_id_(file_id),
      layout_(layout),
      ring_(ring),
      row_layout_{layout.blocks_in(0), layout.symbols, ring_.coefficient_limit().bits(), ring_.symbol_limit().bits(),
                  signature_bytes} {}

std::size_t PacketCodec::bytes_before_payload(std::size_t coefficient_bytes) const {
  return sizeof(PacketHeader) + coefficient_bytes + row_layout_.signature_bytes +
         (ring_.integers() == nullptr ? 0 : sizeof(SymbolWidth));
}

std::optional<std::size_t> PacketCodec::coefficient_bytes(const PacketHeader& header) const {
  const std::size_t width = header.coefficient_width;
  if (header.form == CoefficientForm::kIndex && width == 0) return sizeof(std::uint32_t);
  if (header.form == CoefficientForm::kSeed && width == 0) return sizeof(std::uint64_t);
  if (header.form == CoefficientForm::kVector && width >= 1 && width <= ring_.coefficient_limit().bytes().size())
    return layout_.blocks_in(header.generation) * width;
  return std::nullopt;
}

bool PacketCodec::is_consistent(const PacketHeader& header) const {
  if (header.generation >= layout_.generations()) return false;
  const std::optional<std::size_t> coefficients = coefficient_bytes(header);
  if (!coefficients) return false;
  const std::size_t longest = packet_bytes(*coefficients);
  const std::size_t shortest =
      ring_.integers() == nullptr ? longest : bytes_before_payload(*coefficients) + layout_.symbols;
  return header.packet_bytes() >= shortest && header.packet_bytes() <= longest;
}

bool PacketCodec::read_body(const PacketHeader& header, ByteView packet, const Rows& row) const {
  FieldReader<InputError> body{packet.subspan(sizeof header), "packet"};
  const std::span<Word> coefficients = row.coefficients.row(0, 0);
  const unsigned words = row.coefficients.words;
  const std::size_t blocks = layout_.blocks_in(header.generation);
  std::ranges::fill(coefficients, 0);
  if (header.form == CoefficientForm::kIndex) {
    if (const std::size_t index = body.take<std::uint32_t>(); index < blocks) coefficients[index * words] = 1;
  } else if (header.form == CoefficientForm::kSeed) {
    Philox stream(body.take<std::uint64_t>());
    for (std::size_t i = 0; i < blocks; ++i) coefficients[i * words] = stream() & ring_.local_mask();
  } else {
    unpack(body.raw(blocks * header.coefficient_width), header.coefficient_width, coefficients.data(), words);
  }
  if (const std::size_t size = row_layout_.signature_bytes; size > 0)
    unpack(body.raw(size), size, row.signatures.data, row.signatures.words);
  const std::size_t width =
      ring_.integers() == nullptr ? ring_.symbol_limit().bytes().size() : body.take<SymbolWidth>();
  if (body.rest.size() != layout_.symbols * width) return false;
  unpack(body.rest, width, row.payloads.data, row.payloads.words);
  return true;
}

bool PacketCodec::is_in_range(std::size_t generation, const Rows& row) const {
  const std::span<const Word> coefficients = row.coefficients.row(0, 0);
  return !is_zero(coefficients) &&
         is_zero(coefficients.subspan(layout_.blocks_in(generation) * row.coefficients.words)) &&
         bit_length(row.signatures.row(0, 0)) <= 8 * row_layout_.signature_bytes &&
         !first_not_below(coefficients, ring_.coefficient_limit()) &&
         !first_not_below(row.payloads.row(0, 0), ring_.symbol_limit());
}

void PacketCodec::append(Packets& packets, std::span<const Draft> drafts) const {
  const std::size_t first = packets.size();
  for (const Draft& draft : drafts) {
    const unsigned bits = ring_.integers() == nullptr ? ring_.symbol_limit().bits()
                                                      : max_bits(draft.payload, draft.payload.size() / layout_.symbols);
    packets.grow(bytes_before_payload(draft.coefficients.bytes.size()) +
                 layout_.symbols * divide_up(std::max(bits, 1U), 8));
  }
  parallel_for(drafts.size(), packet_bytes(0) / 8, [&](std::size_t i) {
    const Draft& draft = drafts[i];
    const std::span<std::uint8_t> packet = packets.writable(first + i);
    PacketHeader header{kPacketMagic,
                        kPacketVersion,
                        draft.coefficients.form,
                        draft.coefficients.width,
                        file_id_,
                        static_cast<std::uint32_t>(draft.generation),
                        static_cast<std::uint32_t>(packet.size() - sizeof header),
                        {}};
    header.checksum = checksum_of(header);
    const std::span<std::uint8_t> payload = packet.subspan(bytes_before_payload(draft.coefficients.bytes.size()));
    const auto width = static_cast<SymbolWidth>(payload.size() / layout_.symbols);
    auto out = std::ranges::copy(draft.coefficients.bytes, std::ranges::copy(view_of(header), packet.begin()).out).out;
    out = std::copy_n(reinterpret_cast<const std::uint8_t*>(draft.signature), row_layout_.signature_bytes, out);
    if (ring_.integers() != nullptr) std::ranges::copy(view_of(width), out);
    pack(draft.payload.data(), draft.payload.size() / layout_.symbols, payload, width);
  });
}

}  // namespace hashweave
