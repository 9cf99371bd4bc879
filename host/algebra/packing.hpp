// Conversions between rows of numbers in words and packed little-endian bytes or Naturals, in host memory.
#pragma once

#include <optional>

#include "algebra/matrices.hpp"
#include "hashweave/natural.hpp"

namespace hashweave {

/// Widens numbers of `width` bytes to numbers of `words` words, which must be no narrower.
void unpack(ByteView packed, std::size_t width, Word* numbers, unsigned words);

/// Fills `packed` with numbers cut, or padded with zeros, to `width` bytes.
void pack(const Word* numbers, unsigned words, std::span<std::uint8_t> packed, std::size_t width);

/// The position of the first number that is not below `bound`. Each has as many words as `bound`.
std::optional<std::size_t> first_not_below(std::span<const Word> numbers, const Natural& bound);

/// The length of the largest number.
unsigned max_bits(std::span<const Word> numbers, unsigned words);

/// The values must be below 2^bits.
OwnedMatrices to_matrices(std::span<const Natural> values, Extent extent, unsigned bits);

/// The view must be dense.
std::vector<Natural> to_naturals(const Matrices& numbers);

}  // namespace hashweave
