#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

namespace hashweave {

template <class Value>
struct WipingAllocator {
  using value_type = Value;

  WipingAllocator() = default;
  template <class Other>
  explicit WipingAllocator(const WipingAllocator<Other>& /*other*/) {}

  static Value* allocate(std::size_t count) { return std::allocator<Value>().allocate(count); }
  static void deallocate(Value* memory, std::size_t count) {
    explicit_bzero(memory, count * sizeof(Value));
    std::allocator<Value>().deallocate(memory, count);
  }
  bool operator==(const WipingAllocator&) const = default;
};

/// A vector for secrets: its memory is cleared before it is freed.
template <class Value>
using Wiped = std::vector<Value, WipingAllocator<Value>>;
using SecretBytes = Wiped<std::uint8_t>;

}  // namespace hashweave
