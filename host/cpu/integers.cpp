// One number at a time, on GMP: plain products and quotients, and powers that could not fill a vector.
#include "base/gmp.hpp"

#include "base/threads.hpp"
#include "cpu/operations.hpp"

namespace hashweave::cpu {
namespace {

static_assert(sizeof(mp_limb_t) == 2 * sizeof(Word));

mp_limb_t* limbs_of(const Matrices& stack, std::size_t i) { return reinterpret_cast<mp_limb_t*>(stack.at(i)); }

}  // namespace

void power_singly(const Natural& modulus, const Matrices& bases, const Matrices& exponents, const Matrices& out) {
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
