#pragma once

#include <string>

#include "hashweave/types.hpp"

namespace hashweave {

/// A non-negative integer of any size. It only carries a value; arithmetic is done on arrays.
class Natural {
 public:
  Natural(std::uint64_t value = 0);  // NOLINT(google-explicit-constructor): literals are naturals
  /// Decimal, or hexadecimal after "0x".
  static Natural parse(const std::string& text);
  static Natural from_words(std::span<const Word> words);
  static Natural from_bytes(ByteView little_endian);

  /// No leading zero words, so zero has none.
  [[nodiscard]] std::span<const Word> words() const { return words_; }
  /// Little-endian, with no leading zero bytes.
  [[nodiscard]] ByteView bytes() const;
  [[nodiscard]] unsigned bits() const;
  [[nodiscard]] std::string to_string() const;

  bool operator==(const Natural&) const = default;

 private:
  std::vector<Word> words_;
};

}  // namespace hashweave
