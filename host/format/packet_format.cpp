#include "format/packet_format.hpp"

#include <cstring>

#include "algebra/packing.hpp"
#include "algebra/philox.hpp"
#include "system/crypto.hpp"
#include "system/threads.hpp"

namespace hashweave {
namespace {

constexpr std::uint8_t kVersion = 1;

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
  if (header.magic != kPacketMagic || header.version != kVersion || header.checksum != checksum_of(header))
    return std::nullopt;
  return header;
}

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

PacketCodec::PacketCodec(const Digest& file_id, const Layout& layout, Natural order)
    : file_id_(file_id), layout_(layout), order_(std::move(order)), element_bytes_(order_.bytes().size()) {}

bool PacketCodec::is_consistent(const PacketHeader& header) const {
  if (header.generation >= layout_.generations()) return false;
  const std::size_t width = header.coefficient_width;
  switch (header.form) {
    case CoefficientForm::kIndex:
      return width == 0 && header.packet_bytes() == packet_bytes(sizeof(std::uint32_t));
    case CoefficientForm::kSeed:
      return width == 0 && header.packet_bytes() == packet_bytes(sizeof(std::uint64_t));
    case CoefficientForm::kVector:
      return width >= 1 && width <= element_bytes_ &&
             header.packet_bytes() == packet_bytes(layout_.blocks_in(header.generation) * width);
  }
  return false;
}

bool PacketCodec::read_body(const PacketHeader& header, ByteView packet, std::span<Word> coefficients,
                            std::span<Word> payload) const {
  const unsigned words = order_.words().size();
  const std::size_t blocks = layout_.blocks_in(header.generation);
  const ByteView body = packet.subspan(sizeof header);
  std::ranges::fill(coefficients, 0);
  if (header.form == CoefficientForm::kIndex) {
    if (const std::size_t index = read_value<std::uint32_t>(body); index < blocks) coefficients[index * words] = 1;
  } else if (header.form == CoefficientForm::kSeed) {
    Philox stream(read_value<std::uint64_t>(body));
    for (std::size_t i = 0; i < blocks; ++i) coefficients[i * words] = stream();
  } else {
    unpack(body.first(blocks * header.coefficient_width), header.coefficient_width, coefficients.data(), words);
  }
  unpack(body.last(layout_.symbols * element_bytes_), element_bytes_, payload.data(), words);
  return !is_zero(coefficients) && !first_not_below(coefficients, order_) && !first_not_below(payload, order_);
}

void PacketCodec::append(Packets& packets, std::span<const Draft> drafts) const {
  const std::size_t first = packets.size();
  for (const Draft& draft : drafts) packets.grow(packet_bytes(draft.coefficients.bytes.size()));
  parallel_for(drafts.size(), packet_bytes(0) / 8, [&](std::size_t i) {
    const Draft& draft = drafts[i];
    const std::span<std::uint8_t> packet = packets.writable(first + i);
    PacketHeader header{kPacketMagic,
                        kVersion,
                        draft.coefficients.form,
                        draft.coefficients.width,
                        file_id_,
                        static_cast<std::uint32_t>(draft.generation),
                        static_cast<std::uint32_t>(packet.size() - sizeof header),
                        {}};
    header.checksum = checksum_of(header);
    std::ranges::copy(draft.coefficients.bytes, std::ranges::copy(view_of(header), packet.begin()).out);
    pack(draft.payload, draft.words, packet.last(layout_.symbols * element_bytes_), element_bytes_);
  });
}

}  // namespace hashweave
