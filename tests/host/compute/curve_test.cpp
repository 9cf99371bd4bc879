// Conformance on ristretto255, against the reference's textbook formulas, which the Python tests check against
// libsodium.
#include <cmath>

#include "base/packing.hpp"
#include "compute/curve_field.hpp"
#include "compute/portable.hpp"
#include "cpu/float_field.hpp"
#include "cpu/float_limbs.hpp"
#include "cpu/rounding.hpp"
#include "cuda/curve_field.cuh"
#include "groups/membership.hpp"
#include "reference/powers.hpp"
#include "support.hpp"

namespace hashweave::testing {
namespace {

class Curve : public ::testing::TestWithParam<std::string> {
 protected:
  // Among them are the identity and repeats, where incomplete formulas would fail.
  OwnedMatrices elements(Extent extent) {
    std::vector<Natural> values = Group().derive_generators(numbers.uniform(1000).get_ui(), extent.elements(), "cpu");
    if (values.size() > 2) values[1] = values[0];
    if (values.size() > 4) values[3] = 0;
    return to_matrices(values, extent, law.bits());
  }
  OwnedMatrices exponents(Extent extent, unsigned bits) { return numbers.matrices(extent, power_of_two(bits), bits); }
  [[nodiscard]] OwnedMatrices results_for(const Matrices& powers) const {
    return OwnedMatrices::zeros({powers.count, powers.rows, 1}, law.bits());
  }

  void expect_results(const Matrices& bases, const Matrices& powers, const Matrices& out) const {
    const OwnedMatrices expected = results_for(powers);
    reference::multi_power(law, bases, powers, expected);
    EXPECT_EQ(to_naturals(out), to_naturals(expected)) << bases.columns << " bases, " << powers.bits << " bits";
  }

  Numbers numbers{11};
  const GroupLaw law = CurveAddition{};
  Backend& backend = backend_named(GetParam());
};

TEST_P(Curve, Powers) {
  for (const unsigned bits : {1, 2, 33, 253, 300}) {
    const OwnedMatrices bases = elements({13, 1, 1});
    const OwnedMatrices powers = exponents(bases, bits);
    const OwnedMatrices out = results_for(powers);
    backend.power(law, bases, powers, out);
    expect_results(bases, powers, out);
  }
  EXPECT_TRUE(is_zero(raise_all(backend, law, elements({9, 1, 1}), Group().order()).all_words()));
}

TEST_P(Curve, MultiExponentiation) {
  for (const Extent extent : {Extent{1, 1, 1}, {1, 1, 2}, {3, 2, 7}, {1, 1, 61}, {2, 9, 5}}) {
    for (const unsigned bits : {1, 32, 253}) {
      const OwnedMatrices bases = elements({extent.count, 1, extent.columns});
      const OwnedMatrices powers = exponents(extent, bits);
      const OwnedMatrices out = results_for(powers);
      backend.multi_power(law, bases, powers, out);
      expect_results(bases, powers, out);
    }
  }
}

TEST_P(Curve, TablesOfEverySize) {
  for (const auto& [count, expected_rows] : {std::pair{1U, 0U}, {23, 1}, {23, 10}, {23, 100}, {512, 1}}) {
    const OwnedMatrices bases = elements({1, 1, count});
    const OwnedMatrices powers = exponents({1, count < 100 ? 3U : 1U, count}, 253);
    const OwnedMatrices out = results_for(powers);
    const auto table = backend.tabulate(law, bases, {expected_rows, 253, std::size_t{32} << 20});
    while (!table->build(0.15)) continue;
    table->evaluate(powers, out);
    expect_results(bases, powers, out);
  }
}

TEST_P(Curve, OnlyValidEncodingsAreTheirOwnFirstPower) {
  const OwnedMatrices candidates = numbers.matrices({300, 1, 1}, power_of_two(256), 256);
  for (std::size_t i = 0; i < candidates.count; i += 2)
    store(numbers.awkward(to_mpz(law.bound())) & ~1, candidates.row(i, 0));
  store(to_mpz(law.bound()) - 1, candidates.row(1, 0));
  const OwnedMatrices ours = raise_all(backend, law, candidates, 1);
  const OwnedMatrices theirs = raise_all(backend_named("reference"), law, candidates, 1);
  std::size_t valid = 0;
  for (std::size_t i = 0; i < candidates.count; ++i) {
    const mpz_class candidate = entry(candidates, i, 0, 0);
    EXPECT_EQ(entry(ours, i, 0, 0) == candidate, entry(theirs, i, 0, 0) == candidate) << candidate.get_str(16);
    if (candidate < to_mpz(law.bound())) {
      EXPECT_EQ(backend.first_invalid_point(candidates.matrices(i, 1)).has_value(), entry(theirs, i, 0, 0) != candidate)
          << candidate.get_str(16);
    }
    valid += entry(ours, i, 0, 0) == candidate ? 1 : 0;
  }
  EXPECT_GT(valid, 20);
  EXPECT_LT(valid, 200);
  EXPECT_EQ(first_outside(Group(), ours, backend), std::nullopt);
}

TEST_P(Curve, FindsTheFirstInvalidEncodingInAnyLane) {
  const OwnedMatrices encodings = elements({21, 1, 1});
  EXPECT_EQ(backend.first_invalid_point(encodings), std::nullopt);
  for (std::size_t i = encodings.count; i-- > 0;) {
    store(2, encodings.row(i, 0));
    EXPECT_EQ(backend.first_invalid_point(encodings), i);
  }
}

TEST_P(Curve, DerivesElementsFromUniformBytes) {
  const OwnedMatrices uniform = numbers.matrices({21, 1, 1}, power_of_two(512), 512);
  const OwnedMatrices ours = results_for(uniform);
  const OwnedMatrices theirs = results_for(uniform);
  backend.map_to_curve(uniform, ours);
  backend_named("reference").map_to_curve(uniform, theirs);
  EXPECT_EQ(to_naturals(ours), to_naturals(theirs));
}

// A signed table must also serve exponents that are short, or long, and rows that end inside a group.
TEST_P(Curve, TablesServeAnyRow) {
  const OwnedMatrices bases = elements({1, 1, 30});
  const auto table = backend.tabulate(law, bases, {3000, 300, std::size_t{1} << 20, 253});
  while (!table->build(0.01)) continue;
  for (const auto& [columns, bits] : {std::pair{30U, 253U}, {17, 248}, {1, 1}, {29, 33}, {12, 256}, {13, 300}}) {
    const OwnedMatrices powers = exponents({1, 2, columns}, bits);
    const OwnedMatrices out = results_for(powers);
    table->evaluate(powers, out);
    expect_results(bases.column_range(0, columns), powers, out);
  }
}

INSTANTIATE_TEST_SUITE_P(, Curve, ::testing::ValuesIn(backend_names()), test_name);

bool is_set(const auto& mask) { return std::bit_cast<std::array<std::uint8_t, sizeof mask>>(mask).front() != 0; }

// Points never have the long runs of equal bits that make a second carry, so the fields are tested by themselves.
template <class Read, class Write>
void expect_field(const Read& read, const Write& write) {
  Numbers numbers(12);
  const mpz_class p = power_of_two(255) - 19;
  const auto draw = [&] -> mpz_class {
    const mpz_class near = power_of_two(255 + numbers.uniform(2).get_ui()) - 1 - numbers.uniform(60);
    return numbers.uniform(3) == 0 ? near : numbers.awkward(power_of_two(256));
  };
  for (int trial = 0; trial < 20'000; ++trial) {
    const mpz_class a = draw();
    const mpz_class b = draw();
    const auto x = read(a);
    const auto y = read(b);
    ASSERT_EQ(write(tidy(x + y)), mpz_class((a + b) % p));
    ASSERT_EQ(write(tidy(x - y)), mpz_class((a + 3 * p - b) % p));
    ASSERT_EQ(write(x * y), mpz_class(a * b % p));
    ASSERT_EQ(write(square(x - y)), mpz_class((a - b) * (a - b) % p));
    const mpz_class product = a * b;
    ASSERT_EQ(write((x * y - square(x)) * (x * y + square(x))),
              mpz_class((product * product + (p - 1) * a * a * a * a) % p));
    ASSERT_EQ(is_set(is_zero(x)), a % p == 0);
    ASSERT_EQ(is_set(is_odd(x)), a % p % 2 == 1);
  }
}

TEST(CurveField, OfTheGpu) {
  const auto read = [](const mpz_class& value) {
    cuda::Residue residue{};
    store(value, residue.limb);
    return residue;
  };
  expect_field(read, [](const cuda::Residue& residue) { return to_mpz(residue.canonical().limb); });
}

// Two lanes of the C library's fused multiply-add.
struct Fused {
  using Limb [[gnu::vector_size(16)]] = std::uint64_t;
  using Doubles [[gnu::vector_size(16)]] = double;
  static Doubles fused(Doubles a, Doubles b, Doubles c) {
    return Doubles{std::fma(a[0], b[0], c[0]), std::fma(a[1], b[1], c[1])};
  }
  static Doubles in_register(Doubles value) { return value; }
};

// One lane of IFMA.
struct Split : Portable {
  using Sum = std::uint64_t;
  static constexpr bool kSplit = true;
  static constexpr Limb kMask = (Limb{1} << 52) - 1;
  static Sum add_low(Sum sum, Limb a, Limb b) { return sum + (a * b & kMask); }
  static Sum add_high(Sum sum, Limb a, Limb b) {
    return sum + static_cast<Sum>(__uint128_t{a & kMask} * (b & kMask) >> 52);
  }
};

template <class F>
void expect_cpu_field() {
  std::array<Word, 8> words{};
  const std::array lanes{words.data(), words.data()};
  const auto read = [&](const mpz_class& value) {
    store(value, words);
    return tidy(F::load(lanes.data(), 0));
  };
  expect_field(read, [&](const F& residue) {
    residue.canonical().store(lanes.data(), 0);
    return to_mpz(words);
  });
}

TEST(CurveField, OfEachInstructionSet) {
  expect_cpu_field<Residue<Portable>>();
  expect_cpu_field<Residue<Split>>();
}

// Rounding in one direction leaves limbs twice as large, which is what the bounds allow for.
TEST(CurveField, InDoublePrecisionWithAnyRounding) {
  for (const int mode : {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO}) {
    const cpu::Rounding rounding(mode);
    expect_cpu_field<cpu::FloatResidue<cpu::FloatLimbs<Fused>>>();
  }
}

}  // namespace
}  // namespace hashweave::testing
