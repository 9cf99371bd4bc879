// Conformance: Backend::eliminate, against its contract, in GMP's arithmetic.
#include "compute/substitution.hpp"
#include "support.hpp"

namespace hashweave::testing {
namespace {

using Pivots = std::vector<std::int32_t>;

class Elimination : public ::testing::TestWithParam<std::string> {
 protected:
  // Forward elimination alone: each row's first nonzero column once those before it are taken out.
  static Pivots expected_pivots(const Matrices& original, std::size_t m, const mpz_class& q,
                                mpz_class* product = nullptr) {
    Pivots pivots;
    std::vector<std::vector<mpz_class>> rows;
    for (std::size_t r = 0; r < original.rows; ++r) {
      std::vector<mpz_class> row;
      for (std::size_t c = 0; c < original.columns; ++c) row.push_back(entry(original, m, r, c));
      for (std::size_t i = 0; i < r; ++i) {
        if (pivots[i] == kNoPivot) continue;
        const mpz_class factor = (q - row[pivots[i]]) * modular_inverse(rows[i][pivots[i]], q) % q;
        for (std::size_t c = 0; c < row.size(); ++c) row[c] = (row[c] + factor * rows[i][c]) % q;
      }
      const auto first = std::ranges::find_if(row, [](const mpz_class& value) { return value != 0; });
      pivots.push_back(first == row.end() ? kNoPivot : static_cast<std::int32_t>(first - row.begin()));
      if (product != nullptr && first != row.end()) *product = *product * *first % q;
      rows.push_back(row);
    }
    return pivots;
  }

  // For random unknowns, the tableau must give each row's unknown, or its value if it has no pivot.
  void expect_solved(const mpz_class& q, const Matrices& original, const Matrices& tableaus, const Pivots& all_pivots) {
    for (std::size_t m = 0; m < original.count; ++m) {
      const auto span = std::span(all_pivots).subspan(m * original.rows, original.rows);
      const Pivots pivots(span.begin(), span.end());
      ASSERT_EQ(pivots, expected_pivots(original, m, q));
      const auto dot = [&](const Matrices& view, std::size_t row, const std::vector<mpz_class>& vector) {
        mpz_class sum = 0;
        for (std::size_t c = 0; c < vector.size(); ++c) {
          EXPECT_LT(entry(view, m, row, c), q);
          sum += entry(view, m, row, c) * vector[c];
        }
        return mpz_class(sum % q);
      };
      for (int trial = 0; trial < (q < 1000 ? 20 : 1); ++trial) {
        std::vector<mpz_class> unknowns(original.columns);
        for (mpz_class& unknown : unknowns) unknown = numbers.uniform(q);
        std::vector<mpz_class> exchanged = unknowns;
        for (std::size_t r = 0; r < original.rows; ++r) {
          if (pivots[r] != kNoPivot) exchanged[pivots[r]] = dot(original, r, unknowns);
        }
        for (std::size_t r = 0; r < original.rows; ++r) {
          ASSERT_EQ(dot(tableaus, r, exchanged),
                    pivots[r] == kNoPivot ? dot(original, r, unknowns) : unknowns[pivots[r]])
              << "row " << r << " of matrix " << m << ", " << to_natural(q).bits() << " bits";
        }
      }
    }
  }

  void expect_eliminates(const mpz_class& q, const Matrices& original) {
    const OwnedMatrices tableaus = copy_of(original);
    Pivots pivots(original.count * original.rows, kNoPivot);
    Backend& backend = backend_named(GetParam());
    backend.eliminate(to_natural(q), tableaus, pivots, {});
    expect_solved(q, original, tableaus, pivots);
    if (backend.is_gpu()) return;  // it has no shorter way to the pivots

    const OwnedMatrices products = OwnedMatrices::on_host({original.count, 1, 1}, original.bits);
    Pivots found(pivots.size(), kNoPivot);
    backend.find_pivots(to_natural(q), copy_of(original), found, products);
    EXPECT_EQ(found, pivots);
    for (std::size_t m = 0; m < original.count; ++m) {
      mpz_class expected = 1;
      expected_pivots(original, m, q, &expected);
      EXPECT_EQ(entry(products, m, 0, 0), expected);
    }
  }

  OwnedMatrices random(const mpz_class& q, Extent extent) { return numbers.matrices(extent, q, to_natural(q).bits()); }

  OwnedMatrices uniform(Extent extent) {
    OwnedMatrices result = random(order, extent);
    for (std::size_t i = 0; i < extent.elements(); ++i) store(numbers.uniform(order), result.element(0, 0, i));
    return result;
  }

  Numbers numbers{2};
  const mpz_class order = to_mpz(Group("modp3072").order());
};

TEST_P(Elimination, RaggedShapes) {
  for (const Extent extent : {Extent{1, 1, 1}, {1, 2, 2}, {2, 7, 3}, {3, 3, 7}, {1, 21, 21}, {1, 2, 150}, {70, 3, 3}}) {
    expect_eliminates(order, random(order, extent));
  }
}

// Zero pivots and dependent rows are common only in tiny fields.
TEST_P(Elimination, TinyFields) {
  for (const int q : {2, 3, 7}) {
    for (const Extent extent : {Extent{40, 4, 4}, {3, 19, 11}, {2, 11, 19}, {1, 40, 37}, {1, 210, 1}, {1, 1, 210}})
      expect_eliminates(q, random(q, extent));
  }
}

TEST_P(Elimination, EveryWidth) {
  const auto under = [](unsigned bits, int gap) { return mpz_class(power_of_two(bits) - gap); };
  for (const mpz_class& q : {under(32, 5), under(61, 1), under(256, 189), under(320, 197), under(521, 1),
                             under(1024, 105), under(1279, 1), under(2203, 1), under(3217, 1)}) {
    ASSERT_NE(mpz_probab_prime_p(q.get_mpz_t(), 1), 0);
    expect_eliminates(q, random(q, {2, 4, 5}));
    expect_eliminates(q, random(q, {1, 2, 51}));
  }
}

TEST_P(Elimination, ShuffledUnitRowsWithRepeats) {
  const OwnedMatrices rows = OwnedMatrices::zeros({2, 20, 13}, 257);
  for (std::size_t i = 0; i < 40; ++i) {
    if (i % 9 != 0) store(1, rows.element(0, i, numbers.uniform(13).get_ui()));
  }
  expect_eliminates(order, rows);
}

TEST_P(Elimination, ResumesWithNewRows) {
  Backend& backend = backend_named(GetParam());
  for (const auto& [q, columns] : {std::pair{order, 11U}, {3, 11U}, {order, 5U}, {3, 5U}}) {
    const OwnedMatrices original = random(q, {1, 14, columns});
    const OwnedMatrices tableau = copy_of(original);
    Pivots pivots(original.rows, kNoPivot);
    std::size_t held = 0;
    for (const std::size_t fresh : {3, 1, 6, 4}) {
      substitute(backend, to_natural(q), tableau.row_range(0, held), std::span(pivots).first(held),
                 tableau.row_range(held, fresh));
      held += fresh;
      backend.eliminate(to_natural(q), tableau.row_range(0, held), std::span(pivots).first(held), {});
    }
    expect_solved(q, original, tableau, pivots);
  }
}

// Enough work for a GPU to go by blocks, which needs nonzero pivots on the diagonal and must notice where they are not.
TEST_P(Elimination, LargeStacksWithSomeZeroPivots) {
  for (const Extent extent : {Extent{15, 35, 35}, {9, 41, 50}}) {
    const OwnedMatrices stack = uniform(extent);
    store(0, stack.element(2, 0, 0));
    std::ranges::copy(stack.row(5, 3), stack.at(5, extent.rows - 1));
    expect_eliminates(order, stack);
  }
  expect_eliminates(257, random(257, {16, 33, 33}));
}

// More than one launch may do on a GPU with one multiprocessor.
TEST_P(Elimination, FullSizeInSeveralLaunches) {
  const mpz_class q = power_of_two(1024) - 105;
  expect_eliminates(q, random(q, {1, 81, 78}));
}

TEST_P(Elimination, FullSize) {
  expect_eliminates(order, uniform({1, 128, 128}));
  expect_eliminates(order, random(order, {1, 129, 128}));
}

INSTANTIATE_TEST_SUITE_P(, Elimination, ::testing::ValuesIn(backend_names()), test_name);

}  // namespace
}  // namespace hashweave::testing
