#pragma once

#include "base/matrices.hpp"

namespace hashweave {

/// Throws InputError unless the value is from 1 to the limit.
void check_range(const char* name, std::size_t value, std::size_t limit);

/// How a file is cut into generations, blocks and symbols.
struct Layout {
  std::uint64_t size = 0;
  std::size_t blocks = 0, symbols = 0, symbol_bytes = 0;

  /// Throws InputError, naming the limit.
  void check_limits() const;
  void check_generations(std::size_t begin, std::size_t end) const;

  [[nodiscard]] std::size_t block_bytes() const { return symbols * symbol_bytes; }
  [[nodiscard]] std::size_t generation_bytes() const { return blocks * block_bytes(); }
  [[nodiscard]] std::size_t generations() const { return divide_up(size, generation_bytes()); }
  [[nodiscard]] std::size_t total_blocks() const { return divide_up(size, block_bytes()); }
  /// The rest are padding in every block, as in a file shorter than one. All count as used while the size is unknown.
  [[nodiscard]] std::size_t used_symbols() const {
    return size == 0 ? symbols : std::min<std::uint64_t>(symbols, divide_up(size, symbol_bytes));
  }
  [[nodiscard]] std::uint64_t offset_of(std::size_t generation) const { return generation * generation_bytes(); }
  [[nodiscard]] std::size_t bytes_in(std::size_t generation) const {
    return std::min<std::uint64_t>(generation_bytes(), size - offset_of(generation));
  }
  [[nodiscard]] std::size_t blocks_in(std::size_t generation) const {
    return divide_up(bytes_in(generation), block_bytes());
  }
  /// A generation's part of a list with `width` bytes for each block.
  [[nodiscard]] ByteView entries_of(std::size_t generation, ByteView list, std::size_t width) const {
    return list.subspan(generation * blocks * width, blocks_in(generation) * width);
  }
};

}  // namespace hashweave
