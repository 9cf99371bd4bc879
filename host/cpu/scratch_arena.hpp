#pragma once

#include "cpu/kernels.hpp"

namespace hashweave::cpu {

/// Hands out aligned pieces of scratch memory. With no memory it only adds up their sizes.
template <class Isa>
class ScratchArena {
 public:
  explicit ScratchArena(void* memory) : memory_(static_cast<char*>(memory)) {}

  template <class Value>
  Value* take(std::size_t count) {
    char* const start = memory_ == nullptr ? nullptr : memory_ + used_;
    used_ += (count * sizeof(Value) + kScratchAlignment - 1) / kScratchAlignment * kScratchAlignment;
    return reinterpret_cast<Value*>(start);
  }
  [[nodiscard]] std::size_t used() const { return used_; }

 private:
  char* memory_;
  std::size_t used_ = 0;
};

}  // namespace hashweave::cpu
