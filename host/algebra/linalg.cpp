#include "hashweave/linalg.hpp"

#include "algebra/array_access.hpp"
#include "hashweave/error.hpp"

namespace hashweave::linalg {
namespace {

Shape stack_shape(const Array& array) {
  if (array.shape().size() < 2) {
    throw InputError("expected a matrix or a stack of matrices, but the shape is " + describe(array.shape()));
  }
  return {array.shape().begin(), array.shape().end() - 2};
}

Extent extent_of(const Array& array) {
  const std::size_t count = element_count(stack_shape(array));
  return {count, array.shape().end()[-2], array.shape().back()};
}

struct Eliminated {
  Array tableaus;
  std::vector<std::int32_t> pivots;
};

Eliminated eliminate(const Array& matrices) {
  const Extent extent = extent_of(matrices);
  if (extent.columns > INT32_MAX) throw InputError("a matrix to eliminate must have under 2^31 columns");
  Eliminated result{ArrayAccess::allocate(matrices.field(), matrices.shape()),
                    std::vector<std::int32_t>(extent.count * extent.rows, kNoPivot)};
  if (matrices.size() == 0) return result;
  Backend& backend = matrices.device().backend();
  backend.copy(ArrayAccess::view(matrices), ArrayAccess::view(result.tableaus));
  backend.eliminate(matrices.field().order(), ArrayAccess::view(result.tableaus, extent), result.pivots);
  return result;
}

}  // namespace

Array matmul(const Array& left, const Array& right) {
  if (left.field().order() != right.field().order()) {
    throw InputError("the operands are in different fields: " + describe(left.field()) + " and " +
                     describe(right.field()));
  }
  if (left.device() != right.device()) {
    throw InputError("the operands are on different devices: " + left.device().name() + " and " +
                     right.device().name());
  }
  const Shape left_stack = stack_shape(left);
  const Shape right_stack = stack_shape(right);
  Matrices a = ArrayAccess::view(left, extent_of(left));
  Matrices b = ArrayAccess::view(right, extent_of(right));
  if (a.columns != b.rows || (left_stack != right_stack && !left_stack.empty() && !right_stack.empty())) {
    throw InputError("cannot multiply shapes " + describe(left.shape()) + " and " + describe(right.shape()));
  }
  Shape shape = left_stack.empty() ? right_stack : left_stack;
  if (left_stack.empty()) a = a.repeated(b.count);
  if (right_stack.empty()) b = b.repeated(a.count);
  shape.insert(shape.end(), {a.rows, b.columns});
  const Natural& order = left.field().order();
  if (a.columns == 0 || element_count(shape) == 0) {
    return ArrayAccess::upload(left.field(), shape, OwnedMatrices::zeros({1, 1, element_count(shape)}, order.bits()));
  }
  Array product = ArrayAccess::allocate(left.field(), shape);
  left.device().backend().product(order, a, b, ArrayAccess::view(product, extent_of(product)), false);
  return product;
}

Array inv(const Array& matrices) {
  const std::size_t n = extent_of(matrices).rows;
  if (n != matrices.shape().back())
    throw InputError("only a square matrix has an inverse, but the shape is " + describe(matrices.shape()));
  const auto [tableaus, pivots] = eliminate(matrices);
  bool in_order = true;
  for (std::size_t i = 0; i < pivots.size(); ++i) {
    if (pivots[i] == kNoPivot) {
      const Shape stack = stack_shape(matrices);
      throw SingularMatrixError("the matrix" + (stack.empty() ? "" : " at index " + describe_index(i / n, stack)) +
                                " is singular: row " + std::to_string(i % n) + " depends on the rows before it");
    }
    in_order = in_order && static_cast<std::size_t>(pivots[i]) == i % n;
  }
  if (in_order) return tableaus;
  std::vector<std::uint64_t> positions(matrices.size());
  for (std::size_t row = 0; row < pivots.size(); ++row) {
    const std::size_t first_row = row / n * n;
    for (std::size_t k = 0; k < n; ++k) positions[(first_row + pivots[row]) * n + k] = row * n + pivots[first_row + k];
  }
  return tableaus.take(positions, matrices.shape());
}

std::vector<std::vector<std::size_t>> independent_rows(const Array& matrices) {
  const Extent extent = extent_of(matrices);
  const std::vector<std::int32_t> pivots = eliminate(matrices).pivots;
  std::vector<std::vector<std::size_t>> rows(extent.count);
  for (std::size_t i = 0; i < pivots.size(); ++i) {
    if (pivots[i] != kNoPivot) rows[i / extent.rows].push_back(i % extent.rows);
  }
  return rows;
}

}  // namespace hashweave::linalg
