// What only the C++ API has. The Python tests cover the arithmetic that both share.
#include "support.hpp"

namespace hashweave::testing {
namespace {

using Values = std::vector<Natural>;

class Arrays : public ::testing::TestWithParam<std::string> {
 protected:
  const GF field{7, GetParam()};
  const Array matrix = field(Values{1, 2, 3, 4}, {2, 2});
};

TEST_P(Arrays, OperatorsAndLinearAlgebra) {
  EXPECT_EQ((matrix * matrix - matrix + -matrix).values(), (Values{6, 0, 3, 1}));
  EXPECT_EQ(pow(matrix, 5), inverse(matrix));
  EXPECT_EQ(linalg::inv(matrix).values(), (Values{5, 1, 5, 3}));
  EXPECT_EQ(linalg::matmul(matrix, linalg::inv(matrix)), field.identity(2));
  EXPECT_EQ(linalg::rank(matrix), Shape{2});
  EXPECT_THROW(linalg::inv(field.zeros({2, 2})), SingularMatrixError);
  EXPECT_THROW(matrix + GF(11, GetParam()).zeros({}), InputError);
}

TEST_P(Arrays, ViewsRefuseWhatLiesOutside) {
  EXPECT_EQ(matrix.slice(0, {1, 2, -1}).values(), (Values{3, 4, 1, 2}));
  for (const Slice range : {Slice{2, 1}, {0, 3}, {0, 2, -1}, {0, 1, 0}, {1, SIZE_MAX, PTRDIFF_MAX}, {SIZE_MAX, 2}}) {
    EXPECT_THROW((void)matrix.slice(0, range), InputError);
  }
  EXPECT_THROW((void)matrix.select(2, 0), InputError);
  EXPECT_THROW((void)matrix.transpose(Shape{0, 0}), InputError);
  EXPECT_THROW((void)matrix.take(std::array<std::uint64_t, 1>{4}, {1}), InputError);
  EXPECT_THROW(matrix.broadcast_to({3, 2, 2}).assign(matrix), InputError);
}

TEST_P(Arrays, TheCallersMemoryIsSharedAndCheckedAtEachUse) {
  const Zmod wider(100, GetParam());
  const Array memory = wider(Values{1, 2, 3, 4}, {4});
  const Array odd_ones = field.view(memory.share() + 1, {2}, {.strides = {2}});
  EXPECT_EQ((odd_ones + odd_ones).values(), (Values{4, 1}));
  odd_ones.assign(field(Values{6}, {}));
  EXPECT_EQ(memory.values(), (Values{1, 6, 3, 6}));
  memory.select(0, 3).assign(wider(Values{7}, {}));
  EXPECT_THROW(odd_ones + odd_ones, InputError);
  EXPECT_THROW((void)field.view(nullptr, {1}), InputError);
}

TEST_P(Arrays, AnInterruptStopsALongCallAndHarmsNothing) {
  struct Stop : std::exception {};
  const Array bases = Zmod(to_natural(power_of_two(100) + 1), GetParam()).random({40}, 1);
  const Natural exponent = to_natural(power_of_two(1 << 26) - 1);
  set_interrupt_check([] {
    static int calls = 0;
    if (++calls % 5 == 0) throw Stop();
  });
  EXPECT_THROW(pow(bases, exponent), Stop);
  set_interrupt_check(nullptr);
  EXPECT_EQ(pow(bases, 2), bases * bases);
}

INSTANTIATE_TEST_SUITE_P(, Arrays, ::testing::ValuesIn(device_names()), test_name);

}  // namespace
}  // namespace hashweave::testing
