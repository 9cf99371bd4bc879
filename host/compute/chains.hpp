// Exponentiation as chains of Montgomery products or of curve additions, shared by the cpu and cuda backends.
//
// A chain program has `items` independent chains of `steps` products each. For an item, start() gives a cursor whose
// first() is the initial value and whose next() gives the multiplier of each step in turn, or nullptr to square; all
// items square at the same steps. An engine runs the chains and stores each value, less the modulus if that fits, at
// target.at(item). An engine for an even modulus has a radix of 1. Multipliers have the engine's own width; the initial
// value has `first_words`.
//
// On the curve a product is an addition of points, and a stored number is a point. An initial value or a target that is
// narrower than that is an encoding.
#pragma once

#include <cstddef>

#include "hashweave/device/carry.hpp"

namespace hashweave::chains {

using device::Word;

/// Addresses item = outer * inner_count + inner.
struct Grid {
  Word* data = nullptr;
  std::size_t inner_pitch = 0;
  std::size_t inner_count = 1;
  std::size_t outer_pitch = 0;

  static Grid line(const Word* data, std::size_t pitch) { return {const_cast<Word*>(data), 0, 1, pitch}; }
  [[nodiscard]] HASHWEAVE_INLINE Word* at(std::size_t item) const {
    if (inner_count == 1) return data + item * outer_pitch;
    return data + item / inner_count * outer_pitch + item % inner_count * inner_pitch;
  }
};

struct Program {
  std::size_t items;
  unsigned steps;
  unsigned first_words;
  Grid target;
  unsigned target_words;
};

/// One product an item.
struct Pairs : Program {
  Grid left, right;

  struct Cursor {
    const Word *left, *right;
  };
  [[nodiscard]] HASHWEAVE_INLINE Cursor start(std::size_t item) const { return {left.at(item), right.at(item)}; }
  HASHWEAVE_INLINE static const Word* first(Cursor& cursor) { return cursor.left; }
  HASHWEAVE_INLINE static const Word* next(Cursor& cursor) { return cursor.right; }
};

/// The bases of a set are split into groups of `window`, and a table holds every subset product of each group. Bit j
/// of a group's exponents, side by side, is an index into it. An item, numbered by (set, row, slice, bit), multiplies
/// the entries for one bit of one row of exponents over one slice of the groups.
struct BitColumns : Program {
  const Word* table;  // [set][group][subset]
  unsigned entry_words, window, groups;
  unsigned bases, bits, slices;
  Grid exponents;              // by (set, row)
  std::size_t exponent_words;  // 64 bits, or a GPU would step through addresses on its multiply unit
  bool is_signed;              // see SubsetLayout; the engine must then find the entries itself, without next()

  struct Cursor {
    const Word* group_table;
    const Word* exponent;  // the word that holds the bit, for the group's first base
    unsigned shift;
    int bases_left;
  };

  [[nodiscard]] HASHWEAVE_INLINE Cursor start(std::size_t item) const {
    const auto bit = static_cast<unsigned>(item % bits);
    const std::size_t row = item / bits / slices;
    const std::size_t group = item / bits % slices * (steps + 1);
    const std::size_t set = row / exponents.inner_count;
    return {table + ((set * groups + group) << (window - (is_signed ? 1 : 0))) * entry_words,
            exponents.at(row) + group * window * exponent_words + bit / 32, bit % 32,
            static_cast<int>(bases) - static_cast<int>(group * window)};
  }

  HASHWEAVE_INLINE const Word* first(Cursor& cursor) const { return next(cursor); }

  HASHWEAVE_INLINE const Word* next(Cursor& cursor) const {
    if (cursor.bases_left <= 0) return table;  // the last slice may run past the groups; the empty subset is 1
    const int members = cursor.bases_left < static_cast<int>(window) ? cursor.bases_left : static_cast<int>(window);
    // The bits enter at the top and move down, which needs no shift by the member's number.
    Word subset = 0;
    const Word* exponent = cursor.exponent;
    for (int member = 0; member < members; ++member, exponent += exponent_words) {
      subset = subset >> 1 | *exponent >> cursor.shift << 31;
    }
    const Word* entry = cursor.group_table + std::size_t{subset >> (32 - members)} * entry_words;
    cursor.exponent = exponent;
    cursor.group_table += std::size_t{entry_words} << window;
    cursor.bases_left -= members;
    return entry;
  }
};

/// Horner's rule from the top digit down: `window` squarings, then a product with one of the item's factors. After
/// digit 0, a product with the plain number 1 leaves Montgomery form.
struct Horner : Program {
  Grid factors;
  unsigned entry_words, window, digits;
  const Word* plain_one;
  Grid exponents;  // digit d of an item's exponent picks its factor; without exponents, it is factor d
  unsigned exponent_words;
  Grid resumed;  // if set, the value that an earlier program left after the digits above these

  struct Cursor {
    const Word* factors;
    const Word* exponent;
    const Word* resumed;
    unsigned digit, squarings;
  };

  [[nodiscard]] HASHWEAVE_INLINE Cursor start(std::size_t item) const {
    return {factors.at(item), exponents.at(item), resumed.at(item), digits, resumed.data == nullptr ? 0 : window};
  }

  HASHWEAVE_INLINE const Word* first(Cursor& cursor) const {
    return cursor.resumed != nullptr ? cursor.resumed : next(cursor);
  }

  HASHWEAVE_INLINE const Word* next(Cursor& cursor) const {
    if (cursor.digit == 0) return plain_one;
    if (cursor.squarings > 0) {
      --cursor.squarings;
      return nullptr;
    }
    cursor.squarings = window;
    unsigned factor = --cursor.digit;
    if (cursor.exponent != nullptr) {
      const unsigned word = factor * window / 32;
      const std::uint64_t above = word + 1 < exponent_words ? cursor.exponent[word + 1] : 0;
      factor =
          static_cast<unsigned>((above << 32 | cursor.exponent[word]) >> (factor * window % 32)) & ((1U << window) - 1);
    }
    return cursor.factors + std::size_t{factor} * entry_words;
  }
};

}  // namespace hashweave::chains
