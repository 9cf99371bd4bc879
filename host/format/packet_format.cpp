#include "format/packet_format.hpp"

#include <cstring>

#include "base/crypto.hpp"
#include "base/packing.hpp"
#include "base/philox.hpp"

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

std::size_t vector_width(const PacketView& packet) { return divide_up(std::max(packet.coefficient_bits, 1U), 8); }

// The bytes in the longest symbol, and at least one.
std::size_t needed_width(const PacketView& packet, std::size_t symbols) {
  std::size_t width = 1;
  for (std::size_t symbol = 0; symbol < symbols; ++symbol) {
    std::size_t length = packet.symbol_width;
    while (length > width && packet.payload[symbol * packet.symbol_width + length - 1] == 0) --length;
    width = std::max(width, length);
  }
  return width;
}

}  // namespace

std::optional<PacketHeader> PacketHeader::read(ByteView bytes) {
  if (bytes.size() < sizeof(PacketHeader)) return std::nullopt;
  const auto header = read_value<PacketHeader>(bytes);
  if (header.magic != kPacketMagic || header.checksum != checksum_of(header)) return std::nullopt;
  return header;
}

PacketHeader PacketHeader::read_unchecked(ByteView bytes) {
  PacketHeader header{};
  std::ranges::copy(bytes.first(std::min(sizeof header, bytes.size())), reinterpret_cast<std::uint8_t*>(&header));
  return header;
}

bool PacketHeader::has_known_version() const { return version == kPacketVersion; }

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

PacketView PacketCodec::with_coefficients(std::size_t generation, std::span<const Word> row, unsigned words) const {
  row = row.first(layout_.blocks_in(generation) * words);
  PacketView packet{.generation = static_cast<std::uint32_t>(generation), .coefficient_bits = max_bits(row, words)};
  if (packet.coefficient_bits == 1 && std::ranges::count(row, 1) == 1) {
    packet.index_or_seed = (std::ranges::find(row, 1) - row.begin()) / words;
  } else {
    packet.form = CoefficientForm::kVector;
    packet.coefficients = reinterpret_cast<const std::uint8_t*>(row.data());
    packet.coefficient_width = words * sizeof(Word);
  }
  return packet;
}

std::optional<PacketView> PacketCodec::view(const PacketHeader& header, ByteView bytes) const {
  FieldReader<InputError> body{bytes.subspan(sizeof header), "packet"};
  const std::size_t blocks = layout_.blocks_in(header.generation);
  PacketView packet{.generation = header.generation, .form = header.form};
  if (header.form == CoefficientForm::kIndex) {
    packet.index_or_seed = body.take<std::uint32_t>();
    if (packet.index_or_seed >= blocks) return std::nullopt;
  } else if (header.form == CoefficientForm::kSeed) {
    packet.index_or_seed = body.take<std::uint64_t>();
    packet.coefficient_bits = ring_.local_bits();
    Philox stream(packet.index_or_seed);
    std::size_t zeros = 0;
    while (zeros < blocks && (stream() & ring_.local_mask()) == 0) ++zeros;
    if (zeros == blocks) return std::nullopt;
  } else {
    const ByteView vector = body.raw(blocks * header.coefficient_width);
    if (std::ranges::all_of(vector, std::logical_not())) return std::nullopt;
    packet.coefficients = vector.data();
    packet.coefficient_width = header.coefficient_width;
    packet.coefficient_bits = 8 * packet.coefficient_width;
    if (packet.coefficient_bits >= row_layout_.coefficient_bits) {
      const OwnedMatrices numbers = OwnedMatrices::on_host({1, 1, blocks}, row_layout_.coefficient_bits);
      read_coefficients(packet, numbers.all_words(), numbers.words);
      if (first_not_below(numbers.all_words(), ring_.coefficient_limit())) return std::nullopt;
      packet.coefficient_bits = max_bits(numbers);
    }
  }
  packet.signature = body.raw(row_layout_.signature_bytes).data();
  packet.symbol_width = ring_.integers() != nullptr ? body.take<SymbolWidth>() : ring_.symbol_limit().bytes().size();
  packet.payload = body.rest.data();
  return body.rest.size() == layout_.symbols * packet.symbol_width ? std::optional(packet) : std::nullopt;
}

std::optional<PacketView> PacketCodec::view(std::size_t generation, const Rows& row) const {
  const std::span<const Word> coefficients = row.coefficients.row(0, 0);
  if (is_zero(coefficients) || !is_zero(coefficients.subspan(layout_.blocks_in(generation) * row.coefficients.words)) ||
      first_not_below(coefficients, ring_.coefficient_limit()) ||
      bit_length(row.signatures.row(0, 0)) > 8 * row_layout_.signature_bytes)
    return std::nullopt;
  PacketView packet = with_coefficients(generation, coefficients, row.coefficients.words);
  packet.signature = bytes_of(row.signatures.row(0, 0)).data();
  packet.set_payload(row.payloads, 0, 0);
  return packet;
}

void PacketCodec::read_coefficients(const PacketView& packet, std::span<Word> row, unsigned words) const {
  const std::size_t blocks = layout_.blocks_in(packet.generation);
  const bool is_vector = packet.form == CoefficientForm::kVector;
  std::ranges::fill(row.subspan(is_vector ? blocks * words : 0), 0);
  if (is_vector) {
    repack(packet.coefficients, packet.coefficient_width, bytes_of(row).data(), words * sizeof(Word), blocks);
  } else if (packet.is_uncoded()) {
    row[packet.index_or_seed * words] = 1;
  } else {
    Philox stream(packet.index_or_seed);
    const Word mask = ring_.local_mask();
    for (std::size_t i = 0; i < blocks; ++i) row[i * words] = stream() & mask;
  }
}

void PacketCodec::read_payload(const PacketView& packet, std::span<Word> row) const {
  repack(packet.payload, packet.symbol_width, bytes_of(row).data(), row.size_bytes() / layout_.symbols,
         layout_.symbols);
}

void PacketCodec::read_signature(const PacketView& packet, std::span<Word> row) const {
  if (!row.empty()) repack(packet.signature, row_layout_.signature_bytes, bytes_of(row).data(), row.size_bytes(), 1);
}

std::size_t PacketCodec::wire_bytes(const PacketView& packet) const {
  if (packet.form == CoefficientForm::kVector) return layout_.blocks_in(packet.generation) * vector_width(packet);
  return packet.is_uncoded() ? sizeof(std::uint32_t) : sizeof(std::uint64_t);
}

std::size_t PacketCodec::write(const PacketView& packet, std::uint8_t* out) const {
  const bool is_vector = packet.form == CoefficientForm::kVector;
  const auto width = static_cast<SymbolWidth>(ring_.integers() != nullptr ? needed_width(packet, layout_.symbols)
                                                                          : ring_.symbol_limit().bytes().size());
  const std::size_t size = payload_offset(packet) + layout_.symbols * width;
  PacketHeader header{.magic = kPacketMagic,
                      .version = kPacketVersion,
                      .form = packet.form,
                      .coefficient_width = static_cast<std::uint16_t>(is_vector ? vector_width(packet) : 0),
                      .file_id = file_id_,
                      .generation = packet.generation,
                      .body_bytes = static_cast<std::uint32_t>(size - sizeof(PacketHeader)),
                      .checksum = {}};
  header.checksum = checksum_of(header);
  out = std::ranges::copy(view_of(header), out).out;
  if (is_vector) {
    repack(packet.coefficients, packet.coefficient_width, out, header.coefficient_width,
           layout_.blocks_in(packet.generation));
  } else {
    std::ranges::copy(view_of(packet.index_or_seed).first(wire_bytes(packet)), out);
  }
  out = std::copy_n(packet.signature, row_layout_.signature_bytes, out + wire_bytes(packet));
  if (ring_.integers() != nullptr) out = std::ranges::copy(view_of(width), out).out;
  if (out != packet.payload) repack(packet.payload, packet.symbol_width, out, width, layout_.symbols);
  return size;
}

}  // namespace hashweave
