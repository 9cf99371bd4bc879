// Schoolbook multiplication and division by one thread, on words in memory, at lengths known only at run time.
#pragma once

#include "hashweave/device/carry.hpp"

namespace hashweave::device {

/// The words of a number, less its leading zeros.
HASHWEAVE_INLINE int significant_words(const Word* number, int count) {
  while (count > 0 && number[count - 1] == 0) --count;
  return count;
}

/// Writes the a_count + b_count words of a * b. `product` overlaps neither operand.
HASHWEAVE_INLINE void multiply_words(const Word* a, int a_count, const Word* b, int b_count, Word* product) {
  std::uint64_t column = 0;
  for (int k = 0; k < a_count + b_count; ++k) {
    Word overflow = 0;
    for (int i = k < b_count ? 0 : k - b_count + 1; i <= k && i < a_count; ++i) {
      CarryChain chain;
      column = chain.multiply_add(column, a[i], b[k - i]);
      overflow = chain.add(overflow, 0);
    }
    product[k] = low_word(column);
    column = join_words(high_word(column), overflow);
  }
}

/// Replaces the `count` words of `number` by its remainder, and writes `count` words of quotient unless that is null.
/// The divisor's top word is not zero. None of the three overlaps another.
HASHWEAVE_INLINE void divide_words(Word* number, int count, const Word* divisor, int divisor_count, Word* quotient) {
  const int n = divisor_count;
  int shift = 0;
  while (divisor[n - 1] << shift >> 31 == 0) ++shift;
  // Word i of a number moved up until the divisor's top bit is set. Only the estimates need that, so nothing is moved.
  const auto shifted = [shift](const Word* words, int size, int i) {
    return high_word(join_words(i > 0 ? words[i - 1] : 0, i >= 0 && i < size ? words[i] : 0) << shift);
  };
  const std::uint64_t first = shifted(divisor, n, n - 1);
  const std::uint64_t second = shifted(divisor, n, n - 2);
  for (int i = count - n + 1 > 0 ? count - n + 1 : 0; quotient != nullptr && i < count; ++i) quotient[i] = 0;

  for (int at = count - n; at >= 0; --at) {
    // Three words over two give a digit that is at most 1 too high (Knuth's Algorithm D).
    const std::uint64_t top = join_words(shifted(number, count, at + n - 1), shifted(number, count, at + n));
    const Word third = shifted(number, count, at + n - 2);
    std::uint64_t digit = top / first;
    for (std::uint64_t rest = top - digit * first;
         high_word(digit) != 0 || (high_word(rest) == 0 && digit * second > join_words(third, low_word(rest)));
         rest += first) {
      --digit;
    }

    std::uint64_t owed = 0;
    for (int i = 0; i < n; ++i) {
      owed += digit * divisor[i];
      const Word before = number[at + i];
      number[at + i] = before - low_word(owed);
      owed = std::uint64_t{high_word(owed)} + (before < low_word(owed) ? 1 : 0);
    }
    if (owed > (at + n < count ? number[at + n] : 0)) {
      --digit;
      std::uint64_t carry = 0;
      for (int i = 0; i < n; ++i, carry >>= 32) {
        carry += std::uint64_t{number[at + i]} + divisor[i];
        number[at + i] = low_word(carry);
      }
    }
    if (at + n < count) number[at + n] = 0;
    if (quotient != nullptr) quotient[at] = low_word(digit);
  }
}

}  // namespace hashweave::device
