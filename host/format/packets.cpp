#include "hashweave/packets.hpp"

#include "base/memory.hpp"
#include "format/packet_format.hpp"

namespace hashweave {

Packets::Packets(const Packets& other) {
  reserve(other.bytes().size());
  copy_in_parallel(other.bytes(), data_);
  ends_ = other.ends_;
}

void Packets::swap(Packets& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(capacity_, other.capacity_);
  std::swap(memory_, other.memory_);
  owner_.swap(other.owner_);
  ends_.swap(other.ends_);
}

// Only the lengths are read. Whether the packets are well formed is a receiver's to say.
Packets Packets::view(ByteView bytes, std::shared_ptr<const void> owner) {
  Packets packets = into({const_cast<std::uint8_t*>(bytes.data()), bytes.size()}, std::move(owner));
  packets.memory_ = Memory::kReadOnly;
  for (std::size_t end = 0; end < bytes.size(); packets.ends_.push_back(end)) {
    const PacketHeader header = PacketHeader::read_unchecked(bytes.subspan(end));
    if (header.packet_bytes() > bytes.size() - end) {
      throw InputError("the bytes from " + std::to_string(end) +
                       " on are not a whole packet: use PacketReader or PacketScanner for a file that may be damaged");
    }
    end += header.packet_bytes();
  }
  return packets;
}

Packets Packets::into(std::span<std::uint8_t> room, std::shared_ptr<const void> owner) {
  Packets packets;
  packets.data_ = room.data();
  packets.capacity_ = room.size();
  packets.memory_ = Memory::kCallersRoom;
  packets.owner_ = std::move(owner);
  return packets;
}

ByteView Packets::operator[](std::size_t index) const {
  return bytes().first(ends_.at(index)).subspan(index == 0 ? 0 : ends_[index - 1]);
}

std::span<std::uint8_t> Packets::writable(std::size_t index) {
  reserve(0);
  const ByteView packet = (*this)[index];
  return {data_ + (packet.data() - data_), packet.size()};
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

std::uint8_t* Packets::extend(std::size_t size) {
  const std::size_t used = bytes().size();
  if (memory_ == Memory::kReadOnly || size > capacity_ - used) {
    if (memory_ == Memory::kCallersRoom)
      throw InputError("the packets do not fit the buffer of " + std::to_string(capacity_) + " bytes");
    reserve(size);
  }
  ends_.push_back(used + size);
  return data_ + used;
}

void Packets::push_back(ByteView packet) {
  const std::shared_ptr<const void> source = owner_;  // the packet may be one of these
  std::ranges::copy(packet, extend(packet.size()));
}

void Packets::grow(std::size_t size) { std::fill_n(extend(size), size, 0); }

void Packets::reserve(std::size_t more_bytes) {
  const ByteView used = bytes();
  if (memory_ == Memory::kCallersRoom || (memory_ == Memory::kOwn && more_bytes <= capacity_ - used.size())) return;
  if (more_bytes > PTRDIFF_MAX - used.size()) throw std::bad_alloc();
  const OwnedBytes larger = OwnedBytes::allocate(used.size() + std::max(more_bytes, used.size()));
  copy_in_parallel(used, larger.data());
  data_ = larger.data();
  capacity_ = larger.size();
  memory_ = Memory::kOwn;
  owner_ = larger.storage;
}

}  // namespace hashweave
