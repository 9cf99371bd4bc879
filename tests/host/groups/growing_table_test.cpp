#include "groups/growing_table.hpp"

#include "base/packing.hpp"
#include "groups/membership.hpp"
#include "support.hpp"

namespace hashweave::testing {
namespace {

TableLoad one_row(std::size_t bases) { return {bases, 1, 253}; }

/// Follows a planner's advice for many single rows.
struct Follower {
  void run(std::size_t bases, int calls) {
    for (int call = 0; call < calls; ++call) {
      planner.record(law, layout, one_row(bases));
      if (const auto plan = planner.improve(law, layout, one_row(bases), 1, 253, max_bytes)) {
        layout = plan->layout;
        spent += layout.build_cost(law);
      }
      spent += TablePlanner::cost(layout, one_row(bases));
    }
  }

  GroupLaw law = CurveAddition{};
  std::size_t max_bytes = std::size_t{128} << 20;
  TablePlanner planner{};
  SubsetLayout layout{};
  double spent = 0;
};

TEST(TablePlanner, CostsUnderTwiceTheBestSingleTable) {
  for (const std::size_t calls : {1, 10, 1000, 30'000}) {
    Follower follower;
    follower.run(400, static_cast<int>(calls));
    const auto form = TablePlanner::entry_form(follower.law);
    const auto best = SubsetLayout::choose(follower.law, 400, form, {calls, 253, follower.max_bytes});
    EXPECT_LE(follower.layout.bytes(form), follower.max_bytes);
    EXPECT_LT(follower.spent, 2 * (best.build_cost(follower.law) +
                                   static_cast<double>(calls) * TablePlanner::cost(best, one_row(400))));
  }
}

TEST(TablePlanner, FollowsTheLengthThatCarriesTheWork) {
  Follower follower;
  follower.run(512, 5000);
  follower.run(20'000, 1);
  EXPECT_EQ(follower.layout.bases, 512);
  follower.run(20'000, 4);
  EXPECT_EQ(follower.layout.bases, 20'000);
  follower.run(512, 100'000);
  EXPECT_EQ(follower.layout.bases, 512);
}

/// Gives the generators of the small group, and counts how often it is asked for them.
struct CountedBases {
  OwnedMatrices operator()(Backend& /*backend*/, std::size_t count) {
    if (on_request) on_request(count);
    ++requests;
    return all;
  }

  OwnedMatrices all = to_matrices(small_group().generators(300, "cpu"), {1, 1, 300}, small_group().modulus().bits());
  std::function<void(std::size_t)> on_request{};
  std::atomic<int> requests = 0;
};

void evaluate_zeros(GrowingTable& table, std::size_t rows, std::size_t columns) {
  table.evaluate(Device("cpu").backend(), OwnedMatrices::zeros({1, rows, columns}, 253),
                 OwnedMatrices::on_host({1, rows, 1}, small_group().modulus().bits()));
}

// Bases are asked for only to build a table, or to go without one.
TEST(GrowingTable, APreparedTableOutlastsLongerRows) {
  for (const std::size_t prepared : {20, 100}) {
    CountedBases bases;
    GrowingTable table(small_group().modulus(), std::ref(bases), 253, std::nullopt);
    table.prepare(Device("cpu").backend(), prepared, 100);
    evaluate_zeros(table, 30, 2 * prepared);
    const int requests = bases.requests;
    for (std::size_t columns = 1; columns <= prepared; ++columns) evaluate_zeros(table, 1, columns);
    EXPECT_EQ(bases.requests, requests);
  }
}

TEST(GrowingTable, ForgetsACallThatFailed) {
  CountedBases bases;
  GrowingTable table(small_group().modulus(), std::ref(bases), 253, std::nullopt);
  evaluate_zeros(table, 5, 60);
  bases.on_request = [](std::size_t count) {
    if (count > 60) throw std::bad_alloc();
  };
  EXPECT_THROW(evaluate_zeros(table, 50, 300), std::bad_alloc);
  EXPECT_NO_THROW(evaluate_zeros(table, 1, 60));
}

TEST(GrowingTable, ServesOtherThreadsWhileOneBuilds) {
  CountedBases bases;
  GrowingTable table(small_group().modulus(), std::ref(bases), 253, std::nullopt);
  evaluate_zeros(table, 5, 60);
  int served = 0;
  bases.on_request = [&](std::size_t /*count*/) {
    std::thread(evaluate_zeros, std::ref(table), 1, 60).join();
    ++served;
  };
  evaluate_zeros(table, 5, 300);
  EXPECT_EQ(served, 1);
}

class Growing : public ::testing::TestWithParam<std::string> {};

// The table is replaced many times, a slice in each call, and rows often run past its end.
TEST_P(Growing, EveryCallIsRightWhileTheTableChanges) {
  Backend& backend = Device(GetParam()).backend();
  const bool is_cpu = GetParam() == "cpu";
  for (const Group& group : {Group(), small_group()}) {
    Numbers numbers(5);
    const GroupLaw law = law_of(group);
    const OwnedMatrices bases = to_matrices(group.generators(90, "cpu"), {1, 1, 90}, law.bits());
    GrowingTable table(law, bases, 253, std::nullopt);
    for (std::size_t call = 0, calls = is_cpu ? 300 : 6; call < calls; ++call) {
      const std::size_t columns = 1 + numbers.uniform(10 + 80 * call / calls).get_ui();
      const unsigned bits = call % 16 == 1 ? 40 : 253;
      const OwnedMatrices exponents = numbers.matrices({1, 1 + call % 2, columns}, power_of_two(bits), bits);
      const OwnedMatrices ours = OwnedMatrices::on_host({1, exponents.rows, 1}, law.bits());
      const OwnedMatrices expected = copy_of(ours);
      table.evaluate(backend, exponents, ours);
      Device("cpu").backend().multi_power(law, bases.column_range(0, columns), exponents, expected);
      ASSERT_EQ(to_naturals(ours), to_naturals(expected)) << "call " << call;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Growing, ::testing::ValuesIn(device_names()), test_name);

}  // namespace
}  // namespace hashweave::testing
