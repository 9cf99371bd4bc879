#include "hashweave/natural.hpp"

#include "base/gmp.hpp"
#include "base/matrices.hpp"
#include "hashweave/error.hpp"

namespace hashweave {

Natural::Natural(std::uint64_t value) {
  for (; value != 0; value >>= kWordBits) words_.push_back(static_cast<Word>(value));
}

Natural Natural::parse(const std::string& text) {
  const bool hexadecimal = text.starts_with("0x");
  mpz_class value;
  if (value.set_str(text.substr(hexadecimal ? 2 : 0), hexadecimal ? 16 : 10) != 0 || value < 0) {
    throw InputError("'" + text + "' is not a non-negative integer");
  }
  return to_natural(value);
}

Natural Natural::from_words(std::span<const Word> words) {
  Natural result;
  result.words_.assign(words.begin(), words.begin() + words_for(bit_length(words)));
  return result;
}

Natural Natural::from_bytes(ByteView little_endian) {
  std::vector<Word> words(divide_up(little_endian.size(), sizeof(Word)));
  std::ranges::copy(little_endian, bytes_of(std::span(words)).begin());
  return from_words(words);
}

ByteView Natural::bytes() const { return {reinterpret_cast<const std::uint8_t*>(words_.data()), divide_up(bits(), 8)}; }

unsigned Natural::bits() const { return bit_length(words_); }

std::string Natural::to_string() const { return to_mpz(*this).get_str(); }

}  // namespace hashweave
