#pragma once

#include <cstddef>

namespace hashweave {

/// The most bytes of packets, as numbers, that go through the stages at once. It is enough to fill a GPU's pipeline.
inline constexpr std::size_t kBatchBytes = std::size_t{128} << 20;
/// The most that a batch may take in copies, such as blocks that are read from a file or packets that were spilled.
inline constexpr std::size_t kWorkingBytes = std::size_t{48} << 20;

/// Calls visit(first, count) for consecutive runs of items. A run has one item, or items whose bytes(i) fit the limit.
template <class Bytes, class Visit>
void for_each_batch(std::size_t count, std::size_t limit, const Bytes& bytes, const Visit& visit) {
  for (std::size_t first = 0, end = 0; first < count; first = end) {
    for (std::size_t total = bytes(end++); end < count && (total += bytes(end)) <= limit;) ++end;
    visit(first, end - first);
  }
}

}  // namespace hashweave
