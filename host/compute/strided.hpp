#pragma once

#include "hashweave/array.hpp"

namespace hashweave {

/// A copy between two layouts of one shape. Axes run from the fastest to the slowest, and strides are in words.
struct StridedCopy {
  struct Axis {
    std::size_t length;
    std::ptrdiff_t from, to;
  };

  /// Drops axes of length 1 and joins those that run on in both layouts, so that `words` is as long a run as can be.
  StridedCopy(const Shape& shape, unsigned element_words, const Word* its_from, const Strides& from_strides,
              Word* its_to, const Strides& to_strides);

  void run_on_host() const;

  const Word* from;
  Word* to;
  std::size_t words;  // adjacent in both
  std::size_t runs = 1;
  unsigned axis_count = 0;
  Axis axes[kMaxDimensions]{};
};

/// Of a row-major array with no gaps.
Strides dense_strides(const Shape& shape, unsigned element_words);

bool is_row_major(const Shape& shape, const Strides& strides, unsigned element_words);

/// The strides with which an array is read as one of shape `target`. Throws InputError if it cannot be.
Strides broadcast_strides(const Shape& shape, const Strides& strides, const Shape& target);

/// Throws InputError past 2^40 elements or kMaxDimensions.
std::size_t element_count(std::span<const std::size_t> shape);

/// As Python prints a tuple.
std::string describe(std::span<const std::size_t> shape);

/// " at index ..." for a row-major position; empty if the shape has no dimensions.
std::string at_index(std::size_t position, std::span<const std::size_t> shape);

}  // namespace hashweave
