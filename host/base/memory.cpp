#include "base/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/locks.hpp"
#include "base/matrices.hpp"

namespace hashweave {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kLargestPage = std::size_t{64} << 10;
constexpr std::size_t kHugePage = std::size_t{2} << 20;

// Large blocks are mapped directly, since malloc would keep many of them after they are freed.
void* obtain(std::size_t bytes) {
  const std::size_t slack = bytes < kHugePage ? 0 : kHugePage;  // for aligning it
  std::size_t room = bytes + slack;
  void* const mapped = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  if (slack == 0) return mapped;
  void* start = mapped;
  std::align(kHugePage, bytes, start, room);
  if (start != mapped) munmap(mapped, bytes + kHugePage - room);
  munmap(static_cast<char*>(start) + bytes, room - bytes);
  ask_for_huge_pages(start, bytes);
  return start;
}

/// Freed blocks, kept so that the next batch does not fault their pages in again. malloc does that for small ones.
class SpareBlocks {
 public:
  static constexpr std::size_t kSmallest = std::size_t{128} << 10;

  /// Returns null if there is none of that size. It then makes room for the block that the caller is about to obtain,
  /// so that spare blocks raise the peak of memory by kSlack at most.
  void* take(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    peak_in_use_ = std::max(peak_in_use_, in_use_ += bytes);
    const auto found = std::ranges::find_last(blocks(), bytes, &Block::bytes);
    if (!found.empty()) return remove(found.begin()).start;
    shrink_to(peak_in_use_ - in_use_ + kSlack);
    return nullptr;
  }

  /// Follows every take(), with null if no block could be obtained.
  void give(void* start, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    in_use_ -= bytes;
    if (start == nullptr) return;
    if (bytes > kTotal) return void(munmap(start, bytes));
    shrink_to(kTotal - bytes);
    blocks_[count_++] = {start, bytes};
    bytes_ += bytes;
  }

 private:
  static constexpr std::size_t kTotal = std::size_t{160} << 20;

  static constexpr std::size_t kSlack = std::size_t{32} << 20;

  struct Block {
    void* start;
    std::size_t bytes;
  };

  std::span<Block> blocks() { return std::span(blocks_).first(count_); }

  void shrink_to(std::size_t bytes) {
    while (bytes_ > bytes) {
      const Block oldest = remove(blocks().begin());
      munmap(oldest.start, oldest.bytes);
    }
  }

  Block remove(std::span<Block>::iterator place) {
    const Block block = *place;
    std::shift_left(place, blocks().end(), 1);
    --count_;
    bytes_ -= block.bytes;
    return block;
  }

  BriefMutex mutex_;
  std::array<Block, kTotal / kSmallest> blocks_{};  // the oldest first
  std::size_t count_ = 0, bytes_ = 0;
  std::size_t in_use_ = 0, peak_in_use_ = 0;
};

constinit SpareBlocks spare_blocks;

std::shared_ptr<void> allocate_large(std::size_t bytes) {
  if (bytes > PTRDIFF_MAX) throw std::bad_alloc();
  // Sizes go in steps of about an eighth, so that a spare block fits more than one request.
  const std::size_t size = round_up(bytes, std::clamp(std::bit_floor(bytes) / 8, kLargestPage, 4 * kHugePage));
  void* start = spare_blocks.take(size);
  if (start == nullptr) start = obtain(size);
  std::shared_ptr<void> block(start, [size](void* freed) { spare_blocks.give(freed, size); });
  if (start == nullptr) throw std::bad_alloc();
  return block;
}

void advise_on_pages(void* start, std::size_t bytes, int advice) {
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr) madvise(start, bytes / kHugePage * kHugePage, advice);
}

}  // namespace

void ask_for_huge_pages(void* start, std::size_t bytes) { advise_on_pages(start, bytes, MADV_HUGEPAGE); }
void avoid_huge_pages(void* start, std::size_t bytes) { advise_on_pages(start, bytes, MADV_NOHUGEPAGE); }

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
