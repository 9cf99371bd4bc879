// Conversions between words and GMP's integers.
#pragma once

#include <gmpxx.h>

#include <algorithm>
#include <cassert>

#include "hashweave/natural.hpp"

namespace hashweave {

/// Reuses the value's memory.
inline mpz_class& assign(mpz_class& value, std::span<const Word> words) {
  const auto limbs = static_cast<mp_size_t>(words.size_bytes() / sizeof(mp_limb_t) + 1);
  mp_limb_t* const memory = mpz_limbs_write(value.get_mpz_t(), limbs);
  memory[limbs - 1] = 0;
  std::ranges::copy(std::as_bytes(words), reinterpret_cast<std::byte*>(memory));
  mpz_limbs_finish(value.get_mpz_t(), limbs);
  return value;
}

inline mpz_class to_mpz(std::span<const Word> words) {
  mpz_class value;
  assign(value, words);
  return value;
}

inline mpz_class to_mpz(const Natural& value) { return to_mpz(value.words()); }

/// The value must be non-negative and fit.
inline void store(const mpz_class& value, std::span<Word> words) {
  assert(value == 0 || (value > 0 && mpz_sizeinbase(value.get_mpz_t(), 2) <= words.size() * kWordBits));
  const auto limbs = std::as_bytes(std::span(mpz_limbs_read(value.get_mpz_t()), mpz_size(value.get_mpz_t())));
  const auto bytes = std::as_writable_bytes(words);
  std::fill(std::copy_n(limbs.begin(), std::min(limbs.size(), bytes.size()), bytes.begin()), bytes.end(), std::byte{});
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
