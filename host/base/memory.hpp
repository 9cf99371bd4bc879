#pragma once

#include <functional>
#include <memory>

#include "hashweave/types.hpp"

namespace hashweave {

/// The memory is not initialised, and is aligned to a cache line. Large blocks are reused, and ask for huge pages:
/// faulting small ones in takes longer than most operations on them, and a table that is read at random would miss the
/// TLB at every entry.
std::shared_ptr<std::uint8_t> allocate_bytes(std::size_t count);
std::shared_ptr<Word> allocate_words(std::size_t count);
/// Asks for huge pages for memory from elsewhere that has not been touched yet.
void ask_for_huge_pages(void* start, std::size_t bytes);
/// The first touch of a huge page can take milliseconds on a virtual machine.
void avoid_huge_pages(void* start, std::size_t bytes);

/// Bytes that own their memory. Copies share it.
struct OwnedBytes : std::span<std::uint8_t> {
  std::shared_ptr<std::uint8_t> storage;

  /// The bytes are not initialised.
  static OwnedBytes allocate(std::size_t count) {
    const std::shared_ptr<std::uint8_t> memory = allocate_bytes(count);
    return {{memory.get(), count}, memory};
  }
};

/// Calls visit(offset, length) on several threads, for pieces that together cover so many bytes.
void for_each_piece_in_parallel(std::size_t bytes, const std::function<void(std::size_t, std::size_t)>& visit);
void copy_in_parallel(ByteView from, std::uint8_t* to);

}  // namespace hashweave
