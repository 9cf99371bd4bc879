#include "system/memory.hpp"

#include <sys/mman.h>

#include <cstdlib>

namespace hashweave {

std::shared_ptr<Word> allocate_words(std::size_t count) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  const std::size_t bytes = count * sizeof(Word);
  std::shared_ptr<Word> words(static_cast<Word*>(std::malloc(bytes + 1)), std::free);
  if (!words) throw std::bad_alloc();
  void* start = words.get();
  std::size_t rest = bytes;
  if (std::align(kHugePage, kHugePage, start, rest) != nullptr)
    madvise(start, rest / kHugePage * kHugePage, MADV_HUGEPAGE);
  return words;
}

}  // namespace hashweave
