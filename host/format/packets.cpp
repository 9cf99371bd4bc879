#include "hashweave/packets.hpp"

#include "base/memory.hpp"
#include "format/packet_format.hpp"

namespace hashweave {

ByteView Packets::operator[](std::size_t index) const {
  return bytes().first(ends_.at(index)).subspan(index == 0 ? 0 : ends_[index - 1]);
}

std::span<std::uint8_t> Packets::writable(std::size_t index) {
  const ByteView packet = (*this)[index];
  return std::span(bytes_).subspan(packet.data() - bytes_.data(), packet.size());
}

std::vector<ByteView> Packets::views() const {
  std::vector<ByteView> all(size());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = (*this)[i];
  return all;
}

std::vector<std::size_t> Packets::generations() const {
  std::vector<std::size_t> all(size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    const std::optional<PacketHeader> header = PacketHeader::read((*this)[i]);
    if (!header || !header->has_known_version())
      throw InputError("packet " + std::to_string(i) + " has no valid header");
    all[i] = header->generation;
  }
  return all;
}

void Packets::push_back(ByteView packet) {
  bytes_.insert(bytes_.end(), packet.begin(), packet.end());
  ends_.push_back(bytes_.size());
}

void Packets::grow(std::size_t size) {
  bytes_.resize(bytes_.size() + size);
  ends_.push_back(bytes_.size());
}

void Packets::reserve(std::size_t more_bytes) {
  bytes_.reserve(bytes_.size() + more_bytes);
  ask_for_huge_pages(bytes_.data(), bytes_.capacity());
}

}  // namespace hashweave
