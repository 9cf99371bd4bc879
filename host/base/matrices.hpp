// Views of stacks of matrices of multi-word numbers: what every backend operation takes.
#pragma once

#include <algorithm>
#include <bit>
#include <memory>

#include "base/memory.hpp"
#include "hashweave/types.hpp"

namespace hashweave {

static_assert(std::endian::native == std::endian::little, "words are read from and written to bytes as they lie");

template <class Integer>
constexpr Integer divide_up(Integer value, std::type_identity_t<Integer> divisor) {
  return (value + divisor - 1) / divisor;
}

template <class Integer>
constexpr Integer round_up(Integer value, std::type_identity_t<Integer> step) {
  return divide_up(value, step) * step;
}

/// Calls visit(first, length) for consecutive runs of `count` things, each of at most `limit` but at least one.
template <class Visit>
void for_each_run(std::size_t count, std::size_t limit, const Visit& visit) {
  if (count == 0) return;
  const std::size_t length = divide_up(count, divide_up(count, std::max<std::size_t>(limit, 1)));
  for (std::size_t first = 0; first < count; first += length) visit(first, std::min(length, count - first));
}

constexpr unsigned words_for(unsigned bits) { return divide_up(bits, kWordBits); }

/// Where a view's words lie: in host memory, or in the memory of the backend that is given the view.
enum class Place : std::uint8_t { kHost, kDevice };

struct Extent {
  std::size_t count = 1, rows = 1, columns = 1;

  [[nodiscard]] std::size_t elements() const { return count * rows * columns; }
};

/// `count` matrices. The elements of a row are adjacent; rows and matrices need not be.
struct Matrices : Extent {
  Word* data = nullptr;
  unsigned words = 0;  // of one element
  unsigned bits = 0;   // every element is below 2^bits; from 1 to 32 * words
  std::size_t row_pitch = 0;
  std::size_t matrix_pitch = 0;  // in words, as row_pitch is; 0 repeats one matrix
  Place place = Place::kHost;

  /// A view of inputs may be made from constant words: only outputs are written.
  static Matrices dense(const Word* data, Extent extent, unsigned bits, Place place = Place::kHost) {
    const unsigned words = words_for(bits);
    const std::size_t row_pitch = extent.columns * words;
    return {extent, const_cast<Word*>(data), words, bits, row_pitch, extent.rows * row_pitch, place};
  }

  [[nodiscard]] Word* at(std::size_t matrix, std::size_t row = 0, std::size_t column = 0) const {
    return data + matrix * matrix_pitch + row * row_pitch + column * words;
  }
  [[nodiscard]] std::span<Word> element(std::size_t matrix, std::size_t row, std::size_t column) const {
    return {at(matrix, row, column), words};
  }
  [[nodiscard]] std::span<Word> row(std::size_t matrix, std::size_t row) const {
    return {at(matrix, row), columns * words};
  }
  /// Of a dense view.
  [[nodiscard]] std::span<Word> all_words() const { return {data, elements() * words}; }
  [[nodiscard]] bool is_dense() const {
    return (rows <= 1 || row_pitch == columns * words) && (count <= 1 || matrix_pitch == rows * columns * words);
  }
  /// Of the distinct elements.
  [[nodiscard]] std::size_t bytes() const {
    return (matrix_pitch == 0 ? std::min<std::size_t>(count, 1) : count) * rows * columns * words * sizeof(Word);
  }

  [[nodiscard]] Matrices matrices(std::size_t first, std::size_t length) const {
    return cut({length, rows, columns}, at(first));
  }
  [[nodiscard]] Matrices row_range(std::size_t first, std::size_t length) const {
    return cut({count, length, columns}, at(0, first));
  }
  [[nodiscard]] Matrices column_range(std::size_t first, std::size_t length) const {
    return cut({count, rows, length}, at(0, 0, first));
  }
  /// The first matrix, `times` over.
  [[nodiscard]] Matrices repeated(std::size_t times) const {
    Matrices view = cut({times, rows, columns}, data);
    view.matrix_pitch = 0;
    return view;
  }
  /// The rows of one matrix, as a stack of `parts` equal ones.
  [[nodiscard]] Matrices stacked(std::size_t parts) const {
    Matrices view = cut({parts, rows / parts, columns}, data);
    view.matrix_pitch = view.rows * row_pitch;
    return view;
  }
  /// Whether the rows are evenly spaced through the whole stack.
  [[nodiscard]] bool has_even_rows() const { return count <= 1 || matrix_pitch == rows * row_pitch; }
  /// Of a dense view: its elements as a stack of 1 x 1 matrices.
  [[nodiscard]] Matrices one_by_one() const { return {{elements(), 1, 1}, data, words, bits, words, words, place}; }
  [[nodiscard]] Matrices below(unsigned bound_bits) const {
    Matrices view = *this;
    view.bits = std::max(bound_bits, 1U);
    return view;
  }

 private:
  [[nodiscard]] Matrices cut(Extent extent, Word* start) const {
    return {extent, start, words, bits, row_pitch, matrix_pitch, place};
  }
};

/// A dense view that owns its words.
struct OwnedMatrices : Matrices {
  std::shared_ptr<Word> storage;

  /// Not initialised.
  static OwnedMatrices on_host(Extent extent, unsigned bits) {
    const std::shared_ptr<Word> words = allocate_words(extent.elements() * words_for(bits));
    return {dense(words.get(), extent, bits), words};
  }
  static OwnedMatrices zeros(Extent extent, unsigned bits) {
    OwnedMatrices result = on_host(extent, bits);
    std::ranges::fill(result.all_words(), 0);
    return result;
  }
};

template <class Value>
std::span<std::uint8_t> bytes_of(std::span<Value> values) {
  return {reinterpret_cast<std::uint8_t*>(values.data()), values.size_bytes()};
}

inline bool is_zero(std::span<const Word> words) {
  return std::ranges::all_of(words, [](Word word) { return word == 0; });
}

inline unsigned bit_length(std::span<const Word> words) {
  while (!words.empty() && words.back() == 0) words = words.first(words.size() - 1);
  return words.empty() ? 0 : (words.size() - 1) * kWordBits + std::bit_width(words.back());
}

/// For numbers of equally many words.
inline bool is_less(std::span<const Word> a, std::span<const Word> b) {
  return std::lexicographical_compare(a.rbegin(), a.rend(), b.rbegin(), b.rend());
}

}  // namespace hashweave
