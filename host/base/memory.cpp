#include "base/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

#include "base/locks.hpp"
#include "base/matrices.hpp"

namespace hashweave {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20;

/// Freed blocks, kept so that the next batch does not fault their pages in again. malloc does that for small ones.
class SpareBlocks {
 public:
  static constexpr std::size_t kSmallest = std::size_t{128} << 10;
  static constexpr std::size_t kLargest = std::size_t{96} << 20;

  /// Returns null if there is none of that size.
  void* take(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_last(blocks(), bytes, &Block::bytes);
    return found.empty() ? nullptr : remove(found.begin());
  }

  void give(void* start, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    while (bytes_ + bytes > kTotal) std::free(remove(blocks().begin()));
    blocks_[count_++] = {start, bytes};
    bytes_ += bytes;
  }

 private:
  static constexpr std::size_t kTotal = std::size_t{160} << 20;

  struct Block {
    void* start;
    std::size_t bytes;
  };

  std::span<Block> blocks() { return std::span(blocks_).first(count_); }

  void* remove(std::span<Block>::iterator place) {
    const Block block = *place;
    std::shift_left(place, blocks().end(), 1);
    --count_;
    bytes_ -= block.bytes;
    return block.start;
  }

  BriefMutex mutex_;
  std::array<Block, kTotal / kSmallest> blocks_{};  // the oldest first
  std::size_t count_ = 0, bytes_ = 0;
};

constinit SpareBlocks spare_blocks;

std::shared_ptr<void> allocate_large(std::size_t bytes) {
  const bool reused = bytes <= SpareBlocks::kLargest;
  // Sizes go in steps of an eighth at most, so that a spare block fits more than one request.
  const std::size_t size = reused ? round_up(bytes, std::bit_floor(bytes) / 8) : bytes;
  void* start = reused ? spare_blocks.take(size) : nullptr;
  if (start == nullptr) {
    if (posix_memalign(&start, size < kHugePage ? kCacheLine : kHugePage, size) != 0) throw std::bad_alloc();
    ask_for_huge_pages(start, size);
  }
  return {start, [=](void* freed) { reused ? spare_blocks.give(freed, size) : std::free(freed); }};
}

}  // namespace

void ask_for_huge_pages(void* start, std::size_t bytes) {
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr)
    madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

std::shared_ptr<std::uint8_t> allocate_bytes(std::size_t count) {
  if (count >= SpareBlocks::kSmallest) return std::static_pointer_cast<std::uint8_t>(allocate_large(count));
  std::size_t room = count + kCacheLine;
  const auto block = std::make_shared_for_overwrite<std::uint8_t[]>(room);
  void* start = block.get();
  return {block, static_cast<std::uint8_t*>(std::align(kCacheLine, count, start, room))};
}

std::shared_ptr<Word> allocate_words(std::size_t count) {
  return std::reinterpret_pointer_cast<Word>(allocate_bytes(count * sizeof(Word)));
}

void copy_in_parallel(ByteView from, std::uint8_t* to) {
  for_each_piece_in_parallel(
      from.size(), [&](std::size_t first, std::size_t bytes) { std::memcpy(to + first, from.data() + first, bytes); });
}

void for_each_piece_in_parallel(std::size_t bytes, const std::function<void(std::size_t, std::size_t)>& visit) {
  if (bytes > 0 && bytes <= kHugePage) return visit(0, bytes);
  parallel_for(divide_up(bytes, kHugePage), kHugePage / 8,
               [&](std::size_t piece) { visit(piece * kHugePage, std::min(kHugePage, bytes - piece * kHugePage)); });
}

}  // namespace hashweave
