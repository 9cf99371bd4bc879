// Conversions between words and GMP's integers.
#pragma once

#include <gmpxx.h>

#include <algorithm>
#include <cassert>

#include "hashweave/natural.hpp"

namespace hashweave {

inline mpz_class to_mpz(std::span<const Word> words) {
  mpz_class value;
  mpz_import(value.get_mpz_t(), words.size(), -1, sizeof(Word), 0, 0, words.data());
  return value;
}

inline mpz_class to_mpz(const Natural& value) { return to_mpz(value.words()); }

/// The value must be non-negative and fit.
inline void store(const mpz_class& value, std::span<Word> words) {
  assert(value == 0 || (value > 0 && mpz_sizeinbase(value.get_mpz_t(), 2) <= words.size() * kWordBits));
  std::ranges::fill(words, 0);
  mpz_export(words.data(), nullptr, -1, sizeof(Word), 0, 0, value.get_mpz_t());
}

inline Natural to_natural(const mpz_class& value) {
  std::vector<Word> words(mpz_sizeinbase(value.get_mpz_t(), 2) / kWordBits + 1);
  store(value, words);
  return Natural::from_words(words);
}

inline mpz_class power_of_two(std::size_t exponent) { return mpz_class(1) << exponent; }

/// `value` must be a unit.
inline mpz_class modular_inverse(const mpz_class& value, const mpz_class& modulus) {
  mpz_class inverse;
  mpz_invert(inverse.get_mpz_t(), value.get_mpz_t(), modulus.get_mpz_t());
  return inverse;
}

}  // namespace hashweave
