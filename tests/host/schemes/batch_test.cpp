// Batch verification, on a scheme in which a payload is valid if it equals its one coefficient.
#include "schemes/batch.hpp"

#include <set>

#include "schemes/equation.hpp"
#include "support.hpp"

namespace hashweave::testing {
namespace {

class Batch : public ::testing::TestWithParam<bool>, public Verifier {
 protected:
  std::vector<bool> judge(Device device, const Claims& claims) override {
    const OwnedMatrices payloads = sum_of_terms(device, ring, claims, claims.payloads);
    const OwnedMatrices coefficients = sum_of_terms(device, ring, claims, claims.coefficients);
    std::vector<bool> verdicts;
    for (std::size_t i = 0; i < claims.size(); ++i) {
      judged.push_back(entry(payloads, 0, i, 0));
      verdicts.push_back(judged.back() == entry(coefficients, 0, i, 0));
    }
    return verdicts;
  }

  // Packet i is (2, 2 + errors[i]), ten to a generation.
  std::vector<std::size_t> invalid(const std::vector<int>& errors, std::optional<unsigned> weight_bits = {}) {
    const OwnedMatrices rows = OwnedMatrices::zeros({1, errors.size(), 2}, ring.symbol_limit().bits());
    const PacketCodec codec({}, {.size = errors.size(), .blocks = 1, .symbols = 1, .symbol_bytes = 1}, ring, 0);
    std::vector<Packet> packets;
    std::vector<Packet*> list;
    packets.reserve(errors.size());
    for (std::size_t i = 0; i < errors.size(); ++i) {
      *rows.at(0, i, 0) = 2;
      *rows.at(0, i, 1) = 2 + errors[i];
      list.push_back(&packets.emplace_back(codec.with_coefficients(i / 10, rows.element(0, i, 0), rows.words)));
      list.back()->set_payload(rows.column_range(1, 1), 0, i);
    }
    judged.clear();
    mark_invalid(*this, "cpu", codec, list, weight_bits);
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < packets.size(); ++i) {
      if (packets[i].verdict == Verdict::kPolluted) found.push_back(i);
    }
    return found;
  }

  const PrimeField field{Group().order()};
  const BoundedIntegers integers{1, 1, 8};
  const CodingRing& ring = GetParam() ? static_cast<const CodingRing&>(field) : integers;
  std::vector<mpz_class> judged;
};

TEST_P(Batch, C4OppositeErrorsCancelOnlyUnderShortWeights) {
  int passes = 0;
  for (int trial = 0; trial < 25'600; ++trial) passes += invalid({1, -1}, 8).empty() ? 1 : 0;
  // The mean is 100 and the deviation 10: the weights cannot be seeded, so the bounds are six deviations out.
  EXPECT_GT(passes, 40);
  EXPECT_LT(passes, 170);
  for (int trial = 0; trial < 2000; ++trial) ASSERT_EQ(invalid({1, -1}), (std::vector<std::size_t>{0, 1}));
}

TEST_P(Batch, C9WeightsAreLongAndFreshForEveryCheck) {
  std::set<mpz_class> combinations;
  for (int trial = 0; trial < 50; ++trial) {
    ASSERT_TRUE(invalid({0, 0}).empty());
    ASSERT_EQ(judged.size(), 1);
    combinations.insert(judged[0]);
  }
  EXPECT_EQ(combinations.size(), 50);
  EXPECT_GT(*combinations.rbegin(), power_of_two(ring.weight_bits() + 1));
}

TEST_P(Batch, NamesExactlyTheBadPacketsAtBoundedCost) {
  Numbers numbers(6);
  for (const std::size_t count : {1, 2, 3, 33, 1000}) {
    for (const int percent : {0, 1, 10, 50, 100}) {
      std::vector<int> errors(count);
      std::vector<std::size_t> bad;
      for (std::size_t i = 0; i < count; ++i) {
        errors[i] = numbers.uniform(100) < percent ? 1 : 0;
        if (errors[i] != 0) bad.push_back(i);
      }
      EXPECT_EQ(invalid(errors), bad);
      EXPECT_LT(judged.size(), 2 * count);
      EXPECT_LE(judged.size(), 1 + 40 * bad.size());
    }
  }
}

INSTANTIATE_TEST_SUITE_P(FieldOrIntegers, Batch, ::testing::Bool());

}  // namespace
}  // namespace hashweave::testing
