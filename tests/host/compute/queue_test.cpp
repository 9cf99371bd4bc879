// Conformance: queues, against the reference's blocking operations.
#include "base/packing.hpp"
#include "cuda/tuning.hpp"
#include "support.hpp"

namespace hashweave::testing {
namespace {

class Queues : public ::testing::TestWithParam<std::string> {
 protected:
  void TearDown() override { cuda::tuning = {}; }

  Backend& backend = backend_named(GetParam());
  Backend& reference = Device("reference").backend();
  Numbers numbers{8};
  const Natural order = Group().order();
};

// Seven slices take a card's three streams more than twice, and each uses what its share has computed.
TEST_P(Queues, SlicesSeeTheirShareAndDeliverInPlace) {
  cuda::tuning.slice_mib = 0;
  const OwnedMatrices left = numbers.matrices({7, 3, 4}, power_of_two(40), 40);
  const OwnedMatrices right = numbers.matrices({7, 4, 9}, to_mpz(order), order.bits());
  const OwnedMatrices found = OwnedMatrices::zeros({7, 3, 11}, order.bits());
  std::array<int, 7> delivered{};
  backend.run(7, {.bytes = 1000, .nanoseconds = 100'000}, [&](Queue& queue, Range share) {
    const Buffer widened = queue.allocate({share.count, 3, 4}, order.bits());
    queue.copy(queue.input(left.matrices(share.first, share.count)), widened);
    queue.split(share.count, 1000, [&](Queue& own, Range slice) {
      const std::size_t first = share.first + slice.first;
      const Buffer rows = own.input(right.matrices(first, slice.count).column_range(0, 8));
      own.await_parent();
      own.product(order, widened.matrices(slice.first, slice.count), rows,
                  own.output(found.matrices(first, slice.count).column_range(1, 8)));
      own.then([&, first, slice] {
        for (std::size_t m = first; m < first + slice.count; ++m) delivered[m] += is_zero(found.row(m, 2)) ? 0 : 1;
      });
    });
  });
  const OwnedMatrices known = OwnedMatrices::zeros(found, found.bits);
  reference.product(order, left, right.column_range(0, 8), known.column_range(1, 8), false);
  EXPECT_TRUE(std::ranges::equal(found.all_words(), known.all_words()));
  EXPECT_EQ(std::ranges::count(delivered, 1), 7);
}

// Matrix 1 has a dependent row in its first block, and matrix 2 in its last.
TEST_P(Queues, EliminationFindsDiagonalPivotsOnlyWhereTheyAre) {
  cuda::tuning.block_inversion_entries = 0;
  for (const std::size_t rows : {5, 35}) {
    const OwnedMatrices original = OwnedMatrices::on_host({3, rows, rows + 2}, order.bits());
    for (std::size_t i = 0; i < original.elements(); ++i)
      store(numbers.uniform(to_mpz(order)), original.element(0, 0, i));
    std::ranges::copy(original.row(1, 0), original.at(1, 2));
    std::ranges::copy(original.row(2, 1), original.at(2, rows - 1));
    const OwnedMatrices known = copy_of(original.matrices(0, 1));
    std::vector<std::int32_t> diagonal(rows, kNoPivot);
    reference.eliminate(order, known, diagonal, {});
    for (const Goal goal : {Goal::kPivots, Goal::kSolution}) {
      const OwnedMatrices found = OwnedMatrices::on_host(original, order.bits());
      const OwnedMatrices pivots = OwnedMatrices::on_host({3, 1, rows}, kWordBits);
      backend.run(3, {.bytes = known.bytes(), .nanoseconds = 0}, [&](Queue& queue, Range share) {
        const Buffer tableaus = queue.output(found.matrices(share.first, share.count));
        queue.copy(queue.input(original.matrices(share.first, share.count)), tableaus);
        queue.eliminate(goal, order, tableaus, queue.output(pivots.matrices(share.first, share.count)));
      });
      for (std::size_t m = 0; m < 3; ++m) {
        EXPECT_EQ(std::ranges::equal(pivots.row(m, 0), diagonal, [](Word a, Word b) { return a == b; }), m == 0);
      }
      EXPECT_TRUE(goal == Goal::kPivots || std::ranges::equal(found.matrices(0, 1).all_words(), known.all_words()));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Queues, ::testing::ValuesIn(backend_names()), test_name);

}  // namespace
}  // namespace hashweave::testing
