// The search for headers never trusts a length: it goes on just past each magic. A file cannot contain its own id, so
// one of its headers inside a packet means that the packet was cut. Headers of other files may be mere payload.
#include <cstring>
#include <ranges>

#include "base/threads.hpp"
#include "coding/manifest_state.hpp"

namespace hashweave {
namespace {

constexpr std::size_t kStartBytes = std::size_t{1} << 16;
// In random bytes, so many line feeds all follow a carriage return once in 2^32.
constexpr std::size_t kLineEndsThatTell = 4;

// Every position at which the magic stands, or at which the bytes end in a part of it.
std::vector<std::size_t> find_magics(ByteView bytes) {
  constexpr std::size_t kPiece = std::size_t{256} << 10;
  constexpr std::size_t kStep = 128;
  std::vector<std::vector<std::size_t>> found(divide_up(bytes.size(), kPiece));
  parallel_for(found.size(), kPiece / 8, [&](std::size_t piece) {
    const std::size_t end = std::min(bytes.size(), (piece + 1) * kPiece);
    for (std::size_t first = piece * kPiece; first < end; first += kStep) {
      // This loop has no branch, so it is vectorised. Random bytes pass it once in 512 steps.
      std::uint8_t may_hold_one = first + kStep < bytes.size() ? 0 : 1;
      if (may_hold_one == 0) {
        for (std::size_t i = 0; i < kStep; ++i)
          may_hold_one |= static_cast<std::uint8_t>((bytes[first + i] == kPacketMagic[0]) &
                                                    (bytes[first + i + 1] == kPacketMagic[1]));
      }
      for (std::size_t at = first; may_hold_one != 0 && at < std::min(first + kStep, end); ++at) {
        if (bytes[at] == kPacketMagic[0] &&
            std::memcmp(&bytes[at], kPacketMagic.data(), std::min(kPacketMagic.size(), bytes.size() - at)) == 0)
          found[piece].push_back(at);
      }
    }
  });
  return found | std::views::join | std::ranges::to<std::vector>();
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

PacketScanner::Pending::Pending(const Pending& other) { *this = other; }

PacketScanner::Pending& PacketScanner::Pending::operator=(const Pending& other) {
  if (this == &other) return *this;
  used = 0;
  std::ranges::copy(other.bytes(), room(other.used).begin());
  used = other.used;
  return *this;
}

std::span<std::uint8_t> PacketScanner::Pending::room(std::size_t bytes) {
  if (bytes > capacity - used) {
    const OwnedBytes larger = OwnedBytes::allocate(used + std::max(bytes, used));
    std::copy_n(memory.get(), used, larger.data());
    memory = larger.storage;
    capacity = larger.size();
  }
  return {memory.get() + used, bytes};
}

// The undecided bytes are at most a packet, and a header that starts in its last byte.
std::size_t PacketScanner::reach() const { return manifest_.max_packet_bytes() + sizeof(PacketHeader); }

Packets PacketScanner::feed(ByteView piece) {
  copy_in_parallel(piece, pending_.room(piece.size()).data());
  return advance(piece.size(), Moment::kMoreFollows);
}

std::optional<Packets> PacketScanner::feed(const Source& source, std::size_t limit) {
  const std::optional<std::uint64_t> size = source.size();
  // One byte more is asked for, since a file may have grown.
  if (size && *size >= bytes_fed()) limit = std::min<std::uint64_t>(limit, *size - bytes_fed() + 1);
  const std::size_t count = source.read(bytes_fed(), pending_.room(limit), Source::Wait::kForSome);
  if (count == 0 && limit > 0) return std::nullopt;
  return advance(count, count < limit && !size ? Moment::kPause : Moment::kMoreFollows);
}

Packets PacketScanner::flush() { return advance(0, Moment::kPause); }

Packets PacketScanner::finish() {
  Packets packets = advance(0, Moment::kEnd);
  // A file that is merely cut or damaged at its start has headers further on.
  if (diagnosis_.empty() && !start_.empty())
    diagnosis_ = diagnose(start_, std::exchange(saw_header_, false), skipped_bytes_ > 0);
  start_.clear();
  pending_.memory.reset();
  settled_bytes_ = pending_.capacity = 0;
  return packets;
}

Packets PacketScanner::advance(std::size_t fresh, Moment moment) {
  pending_.used += fresh;
  const ByteView bytes = pending_.bytes();
  start_.append_range(bytes.last(fresh).first(std::min(fresh, kStartBytes - start_.size())));
  places_.clear();
  const std::size_t done = scan(moment == Moment::kEnd);
  const ByteView rest = bytes.subspan(done);
  if (const std::optional<PacketHeader> header = moment == Moment::kPause ? PacketHeader::read(rest) : std::nullopt;
      header && header->packet_bytes() <= rest.size() && !std::exchange(flushed_, true))
    places_.push_back({settled_bytes_ + done, header->packet_bytes(), header->generation});

  // A clean file's packets take over the memory that they were read into.
  std::size_t total = 0;
  for (const PacketPlace& place : places_) total += place.size;
  const bool clean = !places_.empty() && places_.back().offset + places_.back().size == settled_bytes_ + total;
  const std::shared_ptr<std::uint8_t> memory = pending_.memory;
  Packets packets;
  if (clean && 2 * total >= pending_.capacity) {
    packets = Packets::view(bytes.first(total), memory);
    pending_.memory.reset();
    pending_.capacity = 0;
  } else {
    packets.reserve(total);
    for (const PacketPlace& place : places_)
      packets.push_back(bytes.subspan(place.offset - settled_bytes_, place.size));
  }
  pending_.used = 0;
  std::uint8_t* const front = pending_.room(rest.size()).data();
  if (!rest.empty() && front != rest.data()) std::memmove(front, rest.data(), rest.size());
  pending_.used = rest.size();
  settled_bytes_ += done;
  return packets;
}

std::size_t PacketScanner::scan(bool at_end) {
  const PacketCodec& codec = manifest_.state().codec;
  const ByteView bytes = pending_.bytes();
  const auto undecided = [&](std::size_t at) { return !at_end && bytes.size() - at < sizeof(PacketHeader); };
  const auto is_ours = [&](const std::optional<PacketHeader>& header) { return header && codec.owns(*header); };
  // Until the first packet is whole, nothing can be decided.
  const std::optional<PacketHeader> first = at_end ? std::nullopt : PacketHeader::read(bytes);
  if (first && first->has_known_version() && codec.owns(*first) && codec.is_consistent(*first) &&
      first->packet_bytes() > bytes.size())
    return 0;

  std::vector<std::size_t> magics = find_magics(bytes);
  magics.push_back(bytes.size());
  std::size_t found_bytes = 0;
  auto at = magics.begin();
  while (*at < bytes.size() && !undecided(*at)) {
    const std::optional<PacketHeader> header = PacketHeader::read(bytes.subspan(*at));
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
    const std::size_t end = *at + header->packet_bytes();
    if (end > bytes.size()) {
      if (!at_end) break;
      ++at;
      continue;
    }
    auto inner = at + 1;
    while (*inner < end && !undecided(*inner) && !is_ours(PacketHeader::read(bytes.subspan(*inner)))) ++inner;
    if (*inner < end && undecided(*inner)) break;
    const bool whole = *inner >= end;
    if (whole) found_bytes += end - *at;
    if (!std::exchange(flushed_, false) && whole)
      places_.push_back({settled_bytes_ + *at, end - *at, header->generation});
    at = inner;
  }
  skipped_bytes_ += *at - found_bytes;
  return *at;
}

}  // namespace hashweave
