// The search for headers never trusts a length: it goes on just past each magic. A file cannot contain its own id, so
// one of its headers inside a packet means that the packet was cut. Headers of other files may be mere payload.
#include <cstring>

#include "coding/manifest_state.hpp"

namespace hashweave {
namespace {

// The first position in [from, end) at which the magic stands, or at which the bytes end in a part of it.
std::size_t find_magic(ByteView bytes, std::size_t from, std::size_t end) {
  for (; from < end; ++from) {
    const void* const found = std::memchr(&bytes[from], kPacketMagic[0], end - from);
    if (found == nullptr) break;
    from = static_cast<const std::uint8_t*>(found) - bytes.data();
    if (std::memcmp(found, kPacketMagic.data(), std::min(kPacketMagic.size(), bytes.size() - from)) == 0) return from;
  }
  return end;
}

}  // namespace

Packets PacketScanner::feed(ByteView piece) {
  pending_.insert(pending_.end(), piece.begin(), piece.end());
  return scan(false);
}

Packets PacketScanner::finish() { return scan(true); }

Packets PacketScanner::scan(bool at_end) {
  const PacketCodec& codec = manifest_.state().codec;
  const ByteView bytes = pending_;
  const auto undecided = [&](std::size_t at) { return !at_end && bytes.size() - at < sizeof(PacketHeader); };
  const auto is_ours = [&](const std::optional<PacketHeader>& header) { return header && codec.owns(*header); };

  Packets packets;
  packets.reserve(bytes.size());
  std::size_t at = 0;
  while ((at = find_magic(bytes, at, bytes.size())) < bytes.size() && !undecided(at)) {
    const std::optional<PacketHeader> header = PacketHeader::read(bytes.subspan(at));
    if (!header || !codec.owns(*header) || !codec.is_consistent(*header)) {
      if (header && !codec.owns(*header)) ++foreign_packets_;
      ++at;
      continue;
    }
    const std::size_t end = at + header->packet_bytes();
    if (end > bytes.size()) {
      if (!at_end) break;
      ++at;
      continue;
    }
    std::size_t inner = find_magic(bytes, at + 1, end);
    while (inner < end && !undecided(inner) && !is_ours(PacketHeader::read(bytes.subspan(inner)))) {
      inner = find_magic(bytes, inner + 1, end);
    }
    if (inner < end && undecided(inner)) break;
    if (inner == end) packets.push_back(bytes.subspan(at, end - at));
    at = inner;
  }
  skipped_bytes_ += at - packets.bytes().size();
  pending_.erase(pending_.begin(), pending_.begin() + static_cast<std::ptrdiff_t>(at));
  return packets;
}

}  // namespace hashweave
