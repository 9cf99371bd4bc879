// Packets as numbers.
#pragma once

#include "base/matrices.hpp"

namespace hashweave {

/// Three views with a row for each packet. Signatures have one column, or none in a scheme without them.
struct Rows {
  Matrices coefficients, payloads, signatures;

  [[nodiscard]] std::size_t size() const { return payloads.rows; }
  [[nodiscard]] Rows row_range(std::size_t first, std::size_t length) const {
    return {coefficients.row_range(first, length), payloads.row_range(first, length),
            signatures.row_range(first, length)};
  }
};

/// A packet as one row of words, which is how a receiver writes it to a file: its coefficients, padded to those of a
/// full generation, its payload, its signature.
struct RowLayout {
  std::size_t blocks, symbols;
  unsigned coefficient_bits, symbol_bits;
  std::size_t signature_bytes;

  [[nodiscard]] std::size_t words() const {
    return blocks * words_for(coefficient_bits) + symbols * words_for(symbol_bits) + words_for(8 * signature_bytes);
  }

  [[nodiscard]] std::size_t bytes() const { return words() * sizeof(Word); }
  [[nodiscard]] std::size_t payload_bytes() const { return symbols * words_for(symbol_bits) * sizeof(Word); }

  /// For rows that stand end to end.
  [[nodiscard]] Rows split(const Word* data, std::size_t count) const {
    const auto take = [&](std::size_t columns, unsigned bits) {
      Matrices view = Matrices::dense(data, {1, count, columns}, bits);
      if (count > 0) data += view.row_pitch;
      view.row_pitch = words();
      view.matrix_pitch = count * words();
      return view;
    };
    return {take(blocks, coefficient_bits), take(symbols, symbol_bits),
            take(signature_bytes > 0 ? 1 : 0, 8 * signature_bytes)};
  }
};

}  // namespace hashweave
