#include "cpu/residue_basis.hpp"

#include "base/locks.hpp"
#include "base/matrices.hpp"
#include "cpu/support.hpp"

namespace hashweave::cpu {
namespace {

struct Tables {
  Tables(Natural its_modulus, unsigned its_limb_bits, unsigned limbs)
      : modulus(std::move(its_modulus)), limb_bits(its_limb_bits) {
    const unsigned primes = residue_primes(modulus.bits(), limb_bits);
    const mpz_class radix = power_of_two(limb_bits);
    mpz_class product = 1;
    for (mpz_class prime = radix / 64 * 63; values.size() < primes; product *= prime) {
      mpz_nextprime(prime.get_mpz_t(), prime.get_mpz_t());
      values.push_back(prime.get_ui());
    }

    const mpz_class q = to_mpz(modulus);
    recombination.resize(std::size_t{limbs} * (primes + 1));
    const auto set_multiple = [&](unsigned term, const mpz_class& multiple) {
      const std::vector<std::uint64_t> parts = to_limbs(multiple % q, limb_bits, limbs);
      for (unsigned limb = 0; limb < limbs; ++limb) recombination[limb * (primes + 1) + term] = parts[limb];
    };
    for (unsigned i = 0; i < primes; ++i) {
      const mpz_class prime = values[i];
      const mpz_class others = product / prime;
      negated_inverses.push_back(modular_inverse(radix - prime, radix).get_ui());
      estimate.push_back(mpz_class(radix * radix / 4 / prime).get_ui());
      const mpz_class weight = (modular_inverse(others, prime) << (6 * std::size_t{limb_bits})) % prime;
      for (mpz_class power = 1; right.size() < (i + 1) * std::size_t{limbs}; power = power * radix % prime) {
        right.push_back(power.get_ui());
        left.push_back(mpz_class(power * weight % prime).get_ui());
      }
      set_multiple(i, others);
    }
    set_multiple(primes, q - product % q);
    basis = {primes,      values.data(),   negated_inverses.data(), right.data(),
             left.data(), estimate.data(), recombination.data()};
  }

  Natural modulus;
  unsigned limb_bits;
  std::vector<std::uint64_t> values, negated_inverses, right, left, estimate, recombination;
  ResidueBasis basis{};
};

}  // namespace

// Each prime is over 63/64 of the radix, and so has over limb_bits - 1/32 bits.
unsigned residue_primes(unsigned modulus_bits, unsigned limb_bits) {
  return divide_up(32 * (2 * modulus_bits + kMaxInnerBits + 1), 32 * limb_bits - 1);
}

std::shared_ptr<const ResidueBasis> residue_basis(const Natural& modulus, unsigned limb_bits, unsigned limbs) {
  static constinit BriefMutex mutex;
  const std::scoped_lock lock(mutex);
  static std::shared_ptr<const Tables> latest;
  if (!latest || latest->modulus != modulus || latest->limb_bits != limb_bits)
    latest = std::make_shared<Tables>(modulus, limb_bits, limbs);
  return {latest, &latest->basis};
}

}  // namespace hashweave::cpu
