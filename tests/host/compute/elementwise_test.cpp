// Conformance: Backend::elementwise and survey, against GMP.
#include "support.hpp"

namespace hashweave::testing {
namespace {

class Elementwise : public ::testing::TestWithParam<std::string> {
 protected:
  void expect_all(const mpz_class& n, const Matrices& a, const Matrices& b) {
    const OwnedMatrices out = OwnedMatrices::on_host(a, a.bits);
    for (const Operation operation : {Operation::kAdd, Operation::kSubtract, Operation::kMultiply}) {
      backend_named(GetParam()).elementwise(operation, to_natural(n), a, b, out);
      for (std::size_t i = 0; i < out.count; ++i) {
        const mpz_class x = entry(a, i, 0, 0);
        const mpz_class y = entry(b, i, 0, 0);
        const std::array<mpz_class, 3> exact{x + y, x + n - y, x * y};
        ASSERT_EQ(entry(out, i, 0, 0), mpz_class(exact[static_cast<int>(operation)] % n))
            << "operation " << static_cast<int>(operation) << ", element " << i << ", " << a.bits << " bits";
      }
    }
  }

  OwnedMatrices residues(const mpz_class& n, std::size_t count) {
    return numbers.matrices({count, 1, 1}, n, to_natural(n).bits());
  }

  Numbers numbers{9};
};

TEST_P(Elementwise, ModuliBesidePowersOfTwo) {
  for (const unsigned edge : {3, 32, 64, 135, 175, 256, 275, 320, 512, 515, 1024, 1035, 2048, 3072, 3075, 4095}) {
    for (const unsigned bits : {edge, edge + 1}) {
      for (const mpz_class& n : {mpz_class(power_of_two(bits) - 1), mpz_class(power_of_two(bits) - 2),
                                 power_of_two(bits - 1), mpz_class(power_of_two(bits - 1) + 1),
                                 mpz_class(numbers.awkward(power_of_two(bits)) | power_of_two(bits - 1))}) {
        expect_all(n, residues(n, 21), residues(n, 21));
      }
    }
  }
}

TEST_P(Elementwise, LongBatchesAndRepeatedOperands) {
  const mpz_class n = to_mpz(Group("modp3072").order());
  expect_all(n, residues(n, 5000), residues(n, 5000));
  expect_all(n, residues(n, 300), residues(n, 1).repeated(300));
}

TEST_P(Elementwise, SurveyFindsTheLongestAndTheFirstOutOfRange) {
  const mpz_class n = power_of_two(70) + 5;
  const OwnedMatrices values = numbers.matrices({1000, 1, 1}, power_of_two(33), 71);
  Backend& backend = backend_named(GetParam());
  EXPECT_EQ(backend.survey(values, to_natural(n)).bits, 33);
  store(n - 1, values.row(300, 0));
  EXPECT_EQ(backend.survey(values, to_natural(n)).first_not_below, std::nullopt);
  store(n, values.row(700, 0));
  store(power_of_two(95), values.row(999, 0));
  EXPECT_EQ(backend.survey(values, to_natural(n)).first_not_below, 700);
  EXPECT_EQ(backend.survey(values, to_natural(n)).bits, 96);
}

INSTANTIATE_TEST_SUITE_P(, Elementwise, ::testing::ValuesIn(backend_names()), test_name);

}  // namespace
}  // namespace hashweave::testing
