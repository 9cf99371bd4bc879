// The search for headers never trusts a length: it goes on just past each magic. A file cannot contain its own id, so
// one of its headers inside a packet means that the packet was cut. Headers of other files may be mere payload.
#include <cstring>

#include "coding/manifest_state.hpp"

namespace hashweave {
namespace {

constexpr std::size_t kStartBytes = std::size_t{1} << 16;
// In random bytes, so many line feeds all follow a carriage return once in 2^32.
constexpr std::size_t kLineEndsThatTell = 4;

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

std::string diagnose(ByteView start, bool has_headers, bool skipped) {
  std::size_t line_ends = 0;
  std::size_t with_returns = 0;
  for (std::size_t i = 1; i < start.size(); ++i) {
    line_ends += start[i] == '\n' ? 1 : 0;
    with_returns += start[i] == '\n' && start[i - 1] == '\r' ? 1 : 0;
  }
  std::string mismatch = has_headers ? "" : magic_mismatch(start, kPacketMagic, "packet file");
  if (has_headers && skipped && line_ends >= kLineEndsThatTell && with_returns == line_ends)
    return altered_as_text("packet file");
  return mismatch;
}

}  // namespace

// The piece is scanned where it lies, once what was left over from the last is settled.
Packets PacketScanner::feed(ByteView piece) {
  const ByteView first = piece.first(std::min(piece.size(), kStartBytes - start_.size()));
  start_.insert(start_.end(), first.begin(), first.end());
  Packets packets;
  packets.reserve(pending_.size() + piece.size());
  while (!pending_.empty() && !piece.empty()) {
    const std::size_t taken = std::min(piece.size(), std::max(pending_.size(), kStartBytes));
    pending_.insert(pending_.end(), piece.begin(), piece.begin() + static_cast<std::ptrdiff_t>(taken));
    const std::size_t left = pending_.size() - scan(pending_, false, packets);
    pending_.erase(pending_.begin(), pending_.end() - static_cast<std::ptrdiff_t>(left <= taken ? 0 : left));
    piece = piece.subspan(left <= taken ? taken - left : taken);
  }
  piece = piece.subspan(scan(piece, false, packets));
  pending_.insert(pending_.end(), piece.begin(), piece.end());
  return packets;
}

Packets PacketScanner::flush() {
  Packets packets;
  const std::optional<PacketHeader> header = PacketHeader::read(pending_);
  if (header && header->packet_bytes() <= pending_.size() && !std::exchange(flushed_, true))
    packets.push_back(ByteView(pending_).first(header->packet_bytes()));
  return packets;
}

Packets PacketScanner::finish() {
  Packets packets;
  scan(std::exchange(pending_, {}), true, packets);
  // A file that is merely cut or damaged at its start has headers further on.
  if (diagnosis_.empty() && !start_.empty())
    diagnosis_ = diagnose(start_, std::exchange(saw_header_, false), skipped_bytes_ > 0);
  start_.clear();
  return packets;
}

std::size_t PacketScanner::scan(ByteView bytes, bool at_end, Packets& packets) {
  const PacketCodec& codec = manifest_.state().codec;
  const auto undecided = [&](std::size_t at) { return !at_end && bytes.size() - at < sizeof(PacketHeader); };
  const auto is_ours = [&](const std::optional<PacketHeader>& header) { return header && codec.owns(*header); };

  std::size_t found_bytes = 0;
  std::size_t at = 0;
  while ((at = find_magic(bytes, at, bytes.size())) < bytes.size() && !undecided(at)) {
    const std::optional<PacketHeader> header = PacketHeader::read(bytes.subspan(at));
    saw_header_ = saw_header_ || header;
    if (header && !header->has_known_version()) {
      diagnosis_ = unknown_version("packet file", header->version, 1);
      ++at;
      continue;
    }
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
    if (inner == end) found_bytes += end - at;
    if (!std::exchange(flushed_, false) && inner == end) packets.push_back(bytes.subspan(at, end - at));
    at = inner;
  }
  skipped_bytes_ += at - found_bytes;
  return at;
}

}  // namespace hashweave
