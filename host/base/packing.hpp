// Conversions between rows of numbers in words and packed little-endian bytes or Naturals, in host memory.
#pragma once

#include <optional>

#include "base/matrices.hpp"
#include "hashweave/natural.hpp"

namespace hashweave {

/// Copies `count` little-endian numbers, each cut or padded with zeros to the new width in bytes. Returns whether all
/// that was cut off was zero.
bool repack(const std::uint8_t* from, std::size_t from_width, std::uint8_t* to, std::size_t to_width,
            std::size_t count);

/// Widens numbers of `width` bytes to numbers of `words` words, which must be no narrower.
void unpack(ByteView packed, std::size_t width, Word* numbers, unsigned words);

/// Fills `packed` with numbers cut, or padded with zeros, to `width` bytes.
void pack(const Word* numbers, unsigned words, std::span<std::uint8_t> packed, std::size_t width);

OwnedMatrices unpacked(ByteView packed, std::size_t width, Extent extent);
/// Appends the numbers of a dense view, as pack() writes them.
void append_packed(Bytes& list, const Matrices& numbers, std::size_t width);
/// Copies between views of one extent, with each number cut or padded to the target's words.
void copy_numbers(const Matrices& from, const Matrices& to);
/// A dense copy, with each number cut or padded to so many bits.
OwnedMatrices resized(const Matrices& numbers, unsigned bits);

/// The position of the first number that is not below `bound`. Each has as many words as `bound`.
std::optional<std::size_t> first_not_below(std::span<const Word> numbers, const Natural& bound);

/// The length of the largest number.
unsigned max_bits(std::span<const Word> numbers, unsigned words);
unsigned max_bits(const Matrices& numbers);
/// The view, bounded by its largest number.
inline Matrices tightened(const Matrices& numbers) { return numbers.below(max_bits(numbers)); }

/// The values must be below 2^bits.
OwnedMatrices to_matrices(std::span<const Natural> values, Extent extent, unsigned bits);

/// The view must be dense.
std::vector<Natural> to_naturals(const Matrices& numbers);

}  // namespace hashweave
