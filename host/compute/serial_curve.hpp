// ristretto255 one element at a time, in portable code that neither branches on values nor indexes by them.
#pragma once

#include <functional>

#include "hashweave/natural.hpp"

namespace hashweave {

/// RFC 9496's element derivation.
void element_from_hash(std::span<const std::uint8_t, 64> uniform, Word* encoding);

/// Writes the encoding of the sum of 2^j times point j. Each point is four coordinates of eight words.
void join_bit_columns(std::span<const Word> points, Word* encoding);

/// Writes the encoding of scalar x base, for a scalar in four 64-bit limbs.
using BaseMultiplier = std::function<void(const std::uint64_t* scalar, Word* encoding)>;
BaseMultiplier secret_multiples_of(const Natural& base);

}  // namespace hashweave
