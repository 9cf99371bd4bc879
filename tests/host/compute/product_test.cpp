// Conformance: Backend::product, against GMP.
#include "cpu/rounding.hpp"
#include "support.hpp"

namespace hashweave::testing {
namespace {

struct Case {
  std::size_t count, rows, terms, columns;
};

class Product : public ::testing::TestWithParam<std::string> {
 protected:
  void expect_product(const mpz_class& q, const Matrices& left, const Matrices& right, bool accumulate = false) {
    const Natural modulus = to_natural(q);
    const OwnedMatrices before = numbers.matrices({left.count, left.rows, right.columns}, q, modulus.bits());
    const OwnedMatrices out = copy_of(before);
    backend_named(GetParam()).product(modulus, left, right, out, accumulate);
    for (std::size_t m = 0; m < out.count; ++m) {
      std::vector<mpz_class> b;
      for (std::size_t i = 0; i < right.rows * right.columns; ++i)
        b.push_back(entry(right, m, i / right.columns, i % right.columns));
      for (std::size_t r = 0; r < out.rows; ++r) {
        std::vector<mpz_class> sums(out.columns);
        for (std::size_t k = 0; k < left.columns; ++k) {
          const mpz_class a = entry(left, m, r, k);
          for (std::size_t c = 0; c < out.columns; ++c)
            mpz_addmul(sums[c].get_mpz_t(), a.get_mpz_t(), b[k * out.columns + c].get_mpz_t());
        }
        for (std::size_t c = 0; c < out.columns; ++c) {
          ASSERT_EQ(entry(out, m, r, c), mpz_class((sums[c] + (accumulate ? entry(before, m, r, c) : 0)) % q))
              << "at " << m << "," << r << "," << c << " of " << left.rows << "x" << left.columns << "x"
              << right.columns << ", " << left.bits << " by " << modulus.bits() << " bits";
        }
      }
    }
  }

  // With 32-bit and with full-width entries on the left.
  void expect_both(const mpz_class& q, Case shape, bool accumulate = false) {
    const unsigned bits = to_natural(q).bits();
    const OwnedMatrices right = numbers.matrices({shape.count, shape.terms, shape.columns}, q, bits);
    for (const unsigned left_bits : {std::min(bits, 32U), bits}) {
      const mpz_class bound = std::min(q, power_of_two(left_bits));
      expect_product(q, numbers.matrices({shape.count, shape.rows, shape.terms}, bound, left_bits), right, accumulate);
    }
  }

  static OwnedMatrices filled(Extent extent, const mpz_class& value, unsigned bits) {
    OwnedMatrices result = OwnedMatrices::on_host(extent, bits);
    for (std::size_t i = 0; i < extent.elements(); ++i) store(value, result.element(0, 0, i));
    return result;
  }

  Numbers numbers{1};
  const mpz_class order = to_mpz(Group("modp3072").order());
};

TEST_P(Product, RaggedShapes) {
  for (const Case shape : {Case{1, 1, 1, 1},
                           {3, 2, 3, 5},
                           {1, 1, 128, 9},
                           {2, 17, 33, 7},
                           {1, 131, 20, 25},
                           {1, 9, 129, 41},
                           {1, 5, 300, 3},
                           {2, 40, 5, 1}}) {
    expect_both(order, shape);
  }
}

TEST_P(Product, AddsToTheOutput) {
  for (const Case shape : {Case{1, 2, 3, 5}, {2, 19, 140, 11}}) expect_both(order, shape, true);
}

TEST_P(Product, EveryModulusSizeUpToTheTensorLimit) {
  expect_both(2, {1, 9, 21, 9});
  for (const unsigned bits : {2, 8, 26, 32, 33, 52, 60, 64, 65, 127, 160, 224, 225, 226, 253, 255, 256, 257}) {
    expect_both(prime_below(power_of_two(bits)), {1, 5, 19, 9});
    expect_both(prime_above(power_of_two(bits - 1)), {1, 5, 19, 9}, true);
    expect_both(power_of_two(bits - 1), {1, 5, 19, 9}, true);
  }
}

TEST_P(Product, WideModuli) {
  // Nothing here needs a prime, and these sit at the edges of the compiled widths.
  for (const unsigned bits : {258, 260, 320, 321, 521, 1024, 1025, 2048, 3072, 4096}) {
    expect_both(power_of_two(bits) - 1, {1, 3, 7, 5}, true);
    expect_both(power_of_two(bits - 1) + 1, {2, 1, 2, 9});
    expect_both(power_of_two(bits) - 2, {1, 2, 3, 2}, true);
  }
  expect_both(power_of_two(521) - 1, {1, 11, 70, 18});
}

// Too thin for vector lanes. The long ones take several tasks, which start in the middle of a column.
TEST_P(Product, OneOrTwoColumns) {
  for (const unsigned bits : {2, 32, 33, 64, 65, 96, 128, 257, 521}) {
    const mpz_class q = power_of_two(bits) - 1;
    expect_both(q, {3, 2, 5, 2}, true);
    expect_product(q, filled({1, 1, 40}, q - 1, bits), filled({1, 40, 1}, q - 1, bits), true);
    if (bits > 32) expect_product(q, filled({1, 1, 40}, UINT32_MAX, 32), filled({1, 40, 1}, q - 1, bits), true);
  }
  expect_both(order, {2, 45, 70, 2});
  expect_both(order, {2, 70, 45, 1}, true);
  expect_both(order, {1500, 1, 3, 1});
}

// Large enough in every dimension for residues to win on each backend.
TEST_P(Product, ThroughResidues) {
  for (const unsigned bits : {100, 208, 257, 521}) {
    for (const mpz_class& q : {mpz_class(power_of_two(bits) - 1), power_of_two(bits - 1)})
      expect_both(q, {1, 67, 65, 61}, true);
  }
  const mpz_class q = power_of_two(257) - 1;
  expect_product(q, filled({1, 48, 256}, q - 1, 257), filled({1, 256, 48}, q - 1, 257), true);
  expect_product(q, filled({1, 48, 64}, 0, 257), filled({1, 64, 48}, q - 1, 257));
  const mpz_class widest = power_of_two(4096) - 1;
  expect_product(widest, numbers.matrices({1, 13, 17}, widest, 4096), numbers.matrices({1, 17, 14}, widest, 4096));
}

// Random residues stay far below what a lane can add up. Here every entry is minus or plus half of the largest prime.
// Whatever weight the left operand gets, one of its multiples by 1 to 7,416 does the same.
TEST_P(Product, LargestResidues) {
  if (!GetParam().starts_with("cpu")) GTEST_SKIP() << "the primes are those of the CPU";
  constexpr unsigned kPrime = 7417;
  const mpz_class q = power_of_two(40) - 87;
  const OwnedMatrices right = OwnedMatrices::on_host({1, 256, 16}, 40);
  for (std::size_t i = 0; i < right.elements(); ++i) store(kPrime / 2 + i % 2, right.element(0, 0, i));
  const OwnedMatrices left = OwnedMatrices::on_host({1, kPrime, 256}, 40);
  for (std::size_t i = 0; i < left.elements(); ++i) store(i / 256, left.element(0, 0, i));
  const OwnedMatrices out = OwnedMatrices::on_host({1, kPrime, 16}, 40);
  backend_named(GetParam()).product(to_natural(q), left, right, out, false);
  for (std::size_t i = 0; i < out.elements(); ++i)
    ASSERT_EQ(entry(out, 0, 0, i), 256 * (i / 16) * (kPrime / 2 + i % 2)) << i;
}

// Each limb of 16 bits is at the end of its range that agrees in sign with its power of two modulo a prime.
TEST_P(Product, LargestSumsOfLimbs) {
  for (const unsigned bits : {256, 1024}) {
    const mpz_class q = power_of_two(bits) - 1;
    const OwnedMatrices right = OwnedMatrices::on_host({1, 16, 32}, bits);
    mpz_class prime = 7422;
    for (std::size_t i = 0; i < right.elements(); ++i) {
      if (i % 16 == 0) prime = prime_below(prime);
      mpz_class value = 0;
      for (unsigned limb = 0; limb < bits; limb += 16) {
        if ((2 * (power_of_two(limb) % prime) > prime) == (i % 2 == 0)) value += mpz_class(0xFFFF) << limb;
      }
      store(value % q, right.element(0, 0, i));
    }
    expect_product(q, numbers.matrices({1, 16, 16}, q, bits), right);
  }
}

// The quotient is estimated, and is too high for results just under the modulus.
TEST_P(Product, ResultsNextToZeroAndToTheModulus) {
  for (const mpz_class& q : {to_mpz(Group().order()), order, prime_below(power_of_two(256)), mpz_class(4093)}) {
    const unsigned bits = to_natural(q).bits();
    const OwnedMatrices left = filled({1, 24, 24}, 0, bits);
    for (std::size_t i = 0; i < left.rows; ++i) store(q - 1, left.element(0, i, i));
    const OwnedMatrices right = OwnedMatrices::on_host({1, 24, 40}, bits);
    for (std::size_t i = 0; i < right.elements(); ++i) {
      const mpz_class small = q >> numbers.uniform(bits + 1).get_ui();
      store((i % 2 == 0 ? small : mpz_class(q - small)) % q, right.element(0, 0, i));
    }
    expect_product(q, left, right);
    expect_product(q, left, right, true);
  }
}

TEST_P(Product, IgnoresTheCallersRounding) {
  for (const int mode : {FE_UPWARD, FE_DOWNWARD}) {
    const cpu::Rounding rounding(mode);
    expect_both(order, {1, 20, 128, 33});
    EXPECT_EQ(std::fegetround(), mode);
  }
}

TEST_P(Product, LargestPossibleSums) {
  for (const mpz_class& q :
       {prime_below(power_of_two(257)), prime_above(power_of_two(256)), mpz_class(power_of_two(1040) - 1)}) {
    const unsigned bits = to_natural(q).bits();
    for (const std::size_t terms : {128, 256}) {
      const OwnedMatrices right = filled({1, terms, 8}, q - 1, bits);
      expect_product(q, filled({1, 4, terms}, q - 1, bits), right, true);
      expect_product(q, filled({1, 4, terms}, UINT32_MAX, 32), right, true);
    }
  }
}

// Only a sum that is just past a multiple of the modulus needs the last subtraction, and random ones never are.
TEST_P(Product, SumsAtMultiplesOfTheModulus) {
  for (const mpz_class& q : {order, prime_above(power_of_two(256)), prime_below(power_of_two(256))}) {
    const unsigned bits = to_natural(q).bits();
    const OwnedMatrices right = numbers.matrices({1, 32, 12}, q, bits);
    for (const unsigned left_bits : {32U, bits}) {
      const OwnedMatrices left = numbers.matrices({1, 1, 32}, std::min(q, power_of_two(left_bits)), left_bits);
      store(1, left.element(0, 0, 31));
      for (std::size_t c = 0; c < right.columns; ++c) {
        mpz_class sum = 0;
        for (std::size_t k = 0; k < 31; ++k) sum += entry(left, 0, 0, k) * entry(right, 0, k, c);
        store((2 * q - sum % q + c % 3 - 1) % q, right.element(0, 31, c));
      }
      expect_product(q, left, right);
    }
  }
}

TEST_P(Product, NarrowStridedAndRepeatedOperands) {
  const OwnedMatrices source = numbers.matrices({3, 40, 30}, power_of_two(256), 256);
  const OwnedMatrices weights = numbers.matrices({1, 20, 50}, power_of_two(129), 129);
  const OwnedMatrices padded = numbers.matrices({3, 6, 33}, power_of_two(32), 257);
  const Matrices right = source.row_range(2, 33).column_range(3, 17);
  expect_product(order, weights.column_range(1, 33).row_range(1, 18).repeated(3), right);
  expect_product(order, padded.below(32), right.repeated(3));
}

// More than one launch may do on a GPU with one multiprocessor.
TEST_P(Product, FullSizeInSeveralLaunches) {
  const mpz_class q = power_of_two(1024) - 105;
  expect_product(q, numbers.matrices({1, 96, 110}, q, 1024), numbers.matrices({1, 110, 96}, q, 1024));
}

TEST_P(Product, FullSize) { expect_both(order, {1, 128, 128, 512}); }

INSTANTIATE_TEST_SUITE_P(, Product, ::testing::ValuesIn(backend_names()), test_name);

}  // namespace
}  // namespace hashweave::testing
