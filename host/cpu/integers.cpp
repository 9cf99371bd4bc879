// One number at a time, on GMP: plain products and quotients, and powers that could not fill a vector.
#include <cstring>

#include "base/gmp.hpp"
#include "base/threads.hpp"
#include "cpu/operations.hpp"

namespace hashweave::cpu {
namespace {

static_assert(sizeof(mp_limb_t) == 2 * sizeof(Word));

mp_limb_t* limbs_of(const Matrices& stack, std::size_t i) { return reinterpret_cast<mp_limb_t*>(stack.at(i)); }

std::uint64_t value_of(std::span<const Word> words) {
  return words[0] | (words.size() > 1 ? std::uint64_t{words[1]} << kWordBits : 0);
}

// For an odd modulus of one limb, where calling GMP costs more than the arithmetic. The squares are in Montgomery form,
// so multiplying by them keeps the result plain.
void power_in_one_limb(std::uint64_t n, const Matrices& bases, const Matrices& exponents, const Matrices& out) {
  std::uint64_t inverse = n;  // modulo 8, and each step doubles the bits that are right
  for (int step = 0; step < 5; ++step) inverse *= 2 - n * inverse;
  const auto multiply = [=](std::uint64_t a, std::uint64_t b) {
    const __uint128_t product = __uint128_t{a} * b;
    const auto high = static_cast<std::uint64_t>(product >> 64);
    const auto taken = static_cast<std::uint64_t>(__uint128_t{static_cast<std::uint64_t>(product) * inverse} * n >> 64);
    return high - taken + (high < taken ? n : 0);
  };
  parallel_for(out.count, 4 * std::size_t{exponents.bits} + 20, [&](std::size_t i) {
    auto square = static_cast<std::uint64_t>((__uint128_t{value_of(bases.row(i, 0))} << 64) % n);
    std::uint64_t result = 1;
    for (unsigned bit = 0; bit < exponents.bits; ++bit, square = multiply(square, square)) {
      const std::uint64_t is_set = exponents.at(i)[bit / kWordBits] >> bit % kWordBits & 1;
      result ^= (result ^ multiply(result, square)) & (0 - is_set);
    }
    std::memcpy(out.at(i), &result, out.row(i, 0).size_bytes());
  });
}

}  // namespace

void power_singly(const Natural& modulus, const Matrices& bases, const Matrices& exponents, const Matrices& out) {
  if (modulus.bits() <= 64 && modulus.words()[0] % 2 == 1)
    return power_in_one_limb(value_of(modulus.words()), bases, exponents, out);
  const mpz_class n = to_mpz(modulus);
  parallel_for(out.count, std::size_t{exponents.bits} * (10 + out.words * out.words / 3), [&](std::size_t i) {
    mpz_class value = to_mpz(bases.row(i, 0));
    mpz_powm(value.get_mpz_t(), value.get_mpz_t(), to_mpz(exponents.row(i, 0)).get_mpz_t(), n.get_mpz_t());
    store(value, out.row(i, 0));
  });
}

void multiply_integers(const Matrices& a, const Matrices& b, const Matrices& out) {
  const Matrices& longer = a.words >= b.words ? a : b;
  const Matrices& shorter = a.words >= b.words ? b : a;
  parallel_for(out.count, 10 + a.words * b.words / 8, [&](std::size_t i) {
    mpn_mul(limbs_of(out, i), limbs_of(longer, i), longer.words / 2, limbs_of(shorter, i), shorter.words / 2);
  });
}

void divide_integers(const Matrices& numbers, const Matrices& divisors, const Matrices& quotients) {
  parallel_for(numbers.count, 30 + numbers.words * divisors.words / 8, [&](std::size_t i) {
    const mp_size_t size = numbers.words / 2;
    const mp_size_t divisor_size = divide_up(bit_length(divisors.row(i, 0)), GMP_NUMB_BITS);
    std::ranges::fill(quotients.row(i, 0), 0);
    if (divisor_size > size) return;
    mpn_tdiv_qr(limbs_of(quotients, i), limbs_of(numbers, i), 0, limbs_of(numbers, i), size, limbs_of(divisors, i),
                divisor_size);
    std::ranges::fill(numbers.row(i, 0).subspan(2 * divisor_size), 0);
  });
}

}  // namespace hashweave::cpu
