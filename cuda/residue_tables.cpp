#include "cuda/residue_tables.hpp"

#include <cstring>

#include "base/gmp.hpp"
#include "cuda/kernels.hpp"

namespace hashweave::cuda {
namespace {

std::array<Word, kPrimes> find_primes() {
  std::array<Word, kPrimes> primes{};
  Word candidate = kPrimeLimit;
  for (Word& prime : primes) {
    do --candidate;
    while (mpz_probab_prime_p(mpz_class(candidate).get_mpz_t(), 1) == 0);
    prime = candidate;
  }
  return primes;
}

void fill_conversion(ResidueTables::Conversion& conversion, int index, int g, Word prime, Word weight) {
  for (int k = 0; k < 32; ++k, weight = weight * 256 % prime) {
    Word(&fragment)[4] = conversion.fragments[index / 8][4 * g + k % 16 / 4];
    fragment[k / 16 * 2] |= (weight & 255) << (k % 4 * 8);
    fragment[k / 16 * 2 + 1] |= (weight >> 8) << (k % 4 * 8);
  }
  conversion.top[index] = weight;
}

void fill_recombination(ResidueTables& tables, int term, const mpz_class& multiple, Word estimate) {
  const auto put = [&](int tile, int column, Word byte) {
    tables.recombination[tile][term / 16][4 * column + term % 16 / 4] |= (byte & 255) << (term % 4 * 8);
  };
  std::array<Word, 9> words{};
  store(multiple, words);
  for (int byte = 0; byte < 32; ++byte) put(byte % 8 / 2, byte / 8 * 2 + byte % 2, words[byte / 4] >> (byte % 4 * 8));
  put(4, 6, words[8]);
  put(4, 0, estimate);
  put(4, 1, estimate >> 8);
}

}  // namespace

std::vector<Word> residue_tables(const Natural& modulus) {
  const std::array<Word, kPrimes> primes = find_primes();
  mpz_class product = 1;
  for (const Word prime : primes) product *= prime;
  const mpz_class q = to_mpz(modulus);
  const unsigned scale = tensor_word_offset(modulus) * kWordBits;

  ResidueTables tables{};
  for (int row = 0; row < kPrimeTiles * 8; ++row) {
    const int index = row / 8 * 8 + prime_of_row(row % 8);
    if (index >= kPrimes) continue;
    const Word prime = primes[index];
    const mpz_class others = product / prime;
    tables.primes[index] = {prime, UINT32_MAX / prime,
                            static_cast<Word>(modular_inverse(prime, 1 << 16).get_ui() << 16)};
    fill_conversion(tables.right, index, row % 8, prime, 1);
    fill_conversion(tables.left, index, row % 8, prime, (modular_inverse(others, prime).get_ui() << 16) % prime);
    for (int half = 0; half < 2; ++half) {
      const unsigned shift = 8 * half;
      fill_recombination(tables, 2 * index + half, (others << shift) % q << scale,
                         (1U << (kEstimateBits + shift)) / prime);
    }
  }
  store((q - product % q) % q << scale, tables.correction);

  std::vector<Word> words(sizeof tables / sizeof(Word));
  std::memcpy(words.data(), &tables, sizeof tables);
  return words;
}

}  // namespace hashweave::cuda
