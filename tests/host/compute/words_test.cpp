// Conformance: memory and random words.
#include "base/philox.hpp"
#include "support.hpp"

namespace hashweave::testing {
namespace {

class Words : public ::testing::TestWithParam<std::string> {};

TEST_P(Words, PhiloxMatchesItsPublishedAnswer) {
  const OwnedMatrices out = OwnedMatrices::zeros({1, 1, 4}, 32);
  backend_named(GetParam()).random_words(std::array<std::uint64_t, 1>{0}, out);
  EXPECT_EQ(std::vector(out.data, out.data + 4), (std::vector<Word>{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
}

TEST_P(Words, PhiloxIsTheSameEverywhere) {
  const std::array<std::uint64_t, 4> seeds{1, UINT64_MAX, 0x123456789abcdef0, std::uint64_t{1} << 32};
  for (const std::size_t columns : {1, 7, 1030}) {
    const OwnedMatrices out = OwnedMatrices::zeros({2, 2, columns}, 32);
    backend_named(GetParam()).random_words(seeds, out);
    for (std::size_t row = 0; row < seeds.size(); ++row) {
      Philox stream(seeds[row]);
      for (const Word word : out.row(0, row)) ASSERT_EQ(word, stream());
    }
  }
}

TEST_P(Words, CopiesAndGathers) {
  Backend& backend = backend_named(GetParam());
  const OwnedMatrices host = OwnedMatrices::on_host({1, 1, 3'000'000}, 96);  // more pieces than there are lanes
  std::ranges::generate(host.all_words(), Philox(5));
  const OwnedMatrices first = backend.allocate(host, host.bits);
  const OwnedMatrices second = backend.allocate(host, host.bits);
  const OwnedMatrices back = OwnedMatrices::zeros(host, host.bits);
  backend.copy(host, first);
  backend.copy(first, second);
  backend.copy(second, back);
  EXPECT_TRUE(std::ranges::equal(host.all_words(), back.all_words()));

  const std::array<std::int64_t, 4> offsets{8'999'997, 0, 51, 51};
  backend.move(Direction::kGather, second.data, offsets, back.column_range(0, offsets.size()));
  for (std::size_t i = 0; i < offsets.size(); ++i) EXPECT_EQ(entry(back, 0, 0, i), entry(host, 0, 0, offsets[i] / 3));
}

INSTANTIATE_TEST_SUITE_P(, Words, ::testing::ValuesIn(backend_names()), test_name);

}  // namespace
}  // namespace hashweave::testing
