// The rounding step of the product through residues, whose bound no product of whole numbers can be made to reach.
#include "cpu/residue_basis.hpp"
#include "support.hpp"

namespace hashweave::testing {
namespace {

TEST(Residues, StayWithinTheirBoundForTheLargestSums) {
  const auto basis = cpu::residue_basis(to_natural(power_of_two(4096) - 1), cpu::residue_primes(2 * 4096 + 8));
  std::int64_t largest = 0;
  for (unsigned i = 0; i < basis->primes; ++i) {
    const std::int64_t prime = basis->values[i];
    for (std::int64_t sum = INT32_MAX; sum > INT32_MAX - 40'000; sum -= 7) {
      // A multiply-add may round once or twice.
      const volatile float product = static_cast<float>(sum) * basis->reciprocals[i];
      for (const float rounded :
           {product + 0x1.8p23F, std::fma(static_cast<float>(sum), basis->reciprocals[i], 0x1.8p23F)})
        largest = std::max(largest, std::abs(sum - static_cast<std::int64_t>(rounded - 0x1.8p23F) * prime));
    }
  }
  EXPECT_LE(largest, cpu::kMaxResidue);
  EXPECT_GT(largest, basis->values[0] / 2);
}

TEST(Residues, HaveJustEnoughPrimes) {
  for (const unsigned sum_bits : {1, 13, 287, 512, 521, 8200}) {
    const auto basis = cpu::residue_basis(3, cpu::residue_primes(sum_bits));
    mpz_class product = 1;
    for (unsigned i = 0; i < basis->primes; ++i) product *= basis->values[i];
    EXPECT_GT(mpz_class(100 * product), mpz_class(101 * power_of_two(sum_bits)));
    EXPECT_LT(mpz_class(product / basis->values[basis->primes - 1]), power_of_two(sum_bits + 1));
  }
  EXPECT_EQ(cpu::residue_primes(20'000), 0);
}

}  // namespace
}  // namespace hashweave::testing
