// Conformance: powers, multi-exponentiations and tables, against GMP.
#include "support.hpp"

namespace hashweave::testing {
namespace {

class Powers : public ::testing::TestWithParam<std::string> {
 protected:
  static void expect_results(const mpz_class& p, const Matrices& bases, const Matrices& exponents,
                             const Matrices& out) {
    for (std::size_t s = 0; s < out.count; ++s) {
      for (std::size_t r = 0; r < out.rows; ++r) {
        mpz_class product = 1;
        for (std::size_t k = 0; k < bases.columns; ++k)
          product = product * power_mod(entry(bases, s, 0, k), entry(exponents, s, r, k), p) % p;
        ASSERT_EQ(entry(out, s, r, 0), product) << "set " << s << ", row " << r << ", " << bases.columns << " bases, "
                                                << exponents.bits << " by " << to_natural(p).bits() << " bits";
      }
    }
  }

  OwnedMatrices residues(const mpz_class& p, Extent extent) {
    return numbers.matrices(extent, p, to_natural(p).bits());
  }
  OwnedMatrices exponents(Extent extent, unsigned bits) { return numbers.matrices(extent, power_of_two(bits), bits); }

  // One zero base would hide every mistake in a product of powers.
  OwnedMatrices nonzero(const mpz_class& p, Extent extent) {
    OwnedMatrices bases = residues(p, extent);
    for (std::size_t i = 0; i < extent.elements(); ++i) {
      if (is_zero(bases.element(0, 0, i))) store(p - 1, bases.element(0, 0, i));
    }
    return bases;
  }

  void expect_powers(const mpz_class& p, const Matrices& powers) {
    const OwnedMatrices bases = residues(p, {powers.count, 1, 1});
    const OwnedMatrices out = residues(p, bases);
    backend_named(GetParam()).power(to_natural(p), bases, powers, out);
    expect_results(p, bases, powers, out);
  }

  void expect_multi_power(const mpz_class& p, Extent extent, unsigned bits) {
    const OwnedMatrices bases = nonzero(p, {extent.count, 1, extent.columns});
    const OwnedMatrices powers = exponents(extent, bits);
    const OwnedMatrices out = residues(p, {extent.count, extent.rows, 1});
    backend_named(GetParam()).multi_power(to_natural(p), bases, powers, out);
    expect_results(p, bases, powers, out);
  }

  void expect_table(const mpz_class& p, std::size_t count, std::size_t expected_rows, const Matrices& powers) {
    const OwnedMatrices bases = nonzero(p, {1, 1, count});
    const OwnedMatrices out = residues(p, {1, powers.rows, 1});
    const auto table =
        backend_named(GetParam()).tabulate(to_natural(p), bases, {expected_rows, 257, std::size_t{32} << 20});
    ASSERT_NE(table, nullptr);
    while (!table->build(0.15)) continue;
    table->evaluate(powers, out);
    expect_results(p, bases, powers, out);
  }

  Numbers numbers{3};
  const mpz_class small = to_mpz(small_group().modulus());
};

// A carry ripples through a whole lane only for a modulus just under a power of two, with bases near it.
TEST_P(Powers, ModuliAtTheEdgesOfEveryWidth) {
  for (const unsigned bits : {3,   32,  33,  63,  64,  65,  129,  203,  204,  206,  207,  257,  320, 321,
                              512, 513, 515, 516, 518, 519, 1024, 1025, 2048, 2049, 3072, 3073, 4096}) {
    for (const mpz_class& p :
         {mpz_class(power_of_two(bits) - 1), mpz_class(power_of_two(bits - 1) + 1), mpz_class(power_of_two(bits) - 2),
          power_of_two(bits - 1), mpz_class(numbers.awkward(power_of_two(bits)) | power_of_two(bits - 1) | 1)}) {
      expect_powers(p, exponents({13, 1, 1}, 7));
      expect_multi_power(p, {5, 1, 1}, 4);
    }
  }
}

TEST_P(Powers, ExponentsOfAnyLength) {
  for (const unsigned bits : {1, 2, 31, 32, 33, 257, 700, 2100, 4092, 4093, 17000})
    expect_powers(small, exponents({9, 1, 1}, bits));
  expect_powers(small, exponents({1, 1, 1}, 257).repeated(5));
  expect_powers(small, OwnedMatrices::zeros({3, 1, 1}, 257));
}

TEST_P(Powers, ManyAtOnce) {
  for (const unsigned bits : {1024, 2048, 3072, 4096})
    expect_powers(power_of_two(bits) - 105, exponents({400'000 / bits + 3, 1, 1}, 3));
}

TEST_P(Powers, MultiExponentiation) {
  for (const Extent extent : {Extent{1, 1, 1}, {1, 1, 2}, {3, 2, 7}, {1, 1, 61}, {2, 9, 13}}) {
    for (const unsigned bits : {1, 32, 257}) expect_multi_power(small, extent, bits);
  }
  expect_multi_power(23, {2, 2, 5}, 4);
  expect_multi_power(2 * small, {2, 2, 5}, 33);
  for (const unsigned bits : {1024, 2048, 3072, 4096}) expect_multi_power(power_of_two(bits) - 105, {2, 1, 11}, 9);
}

TEST_P(Powers, TablesOfEverySize) {
  for (const std::size_t expected_rows : {0, 1, 10, 100}) {
    for (const std::size_t count : {1, 23}) expect_table(small, count, expected_rows, exponents({1, 3, count}, 257));
  }
  expect_table(small, 9, 1, exponents({1, 2, 12}, 256).column_range(2, 9));
  expect_table(small, 9, 1, OwnedMatrices::zeros({1, 2, 9}, 257));
}

TEST_P(Powers, NoTableWhereNoneFits) {
  EXPECT_EQ(backend_named(GetParam()).tabulate(to_natural(small), nonzero(small, {1, 1, 8}), {100, 257, 100}), nullptr);
}

TEST_P(Powers, FullSize) { expect_table(to_mpz(Group("modp3072").modulus()), 512, 1, exponents({1, 1, 512}, 257)); }

INSTANTIATE_TEST_SUITE_P(, Powers, ::testing::ValuesIn(backend_names()), test_name);

}  // namespace
}  // namespace hashweave::testing
