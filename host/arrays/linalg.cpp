#include "hashweave/linalg.hpp"

#include "arrays/array_access.hpp"
#include "hashweave/arithmetic.hpp"
#include "hashweave/error.hpp"

namespace hashweave::linalg {
namespace {

constexpr std::size_t kElementsWorthACall = 4096;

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

Shape stacked(Shape stack, std::size_t rows, std::size_t columns) {
  stack.insert(stack.end(), {rows, columns});
  return stack;
}

Array spread_over(const Shape& stack, const Array& matrices) {
  return matrices.broadcast_to(stacked(stack, extent_of(matrices).rows, matrices.shape().back()));
}

Array as_column(const Array& array) { return array.shape().size() == 1 ? array.reshape({array.size(), 1}) : array; }

std::size_t square_size(const Array& matrices, const char* what) {
  if (extent_of(matrices).rows != matrices.shape().back()) {
    throw InputError(std::string("only a square matrix has ") + what + ", but the shape is " +
                     describe(matrices.shape()));
  }
  return matrices.shape().back();
}

/// The outcome of Backend::eliminate or find_pivots.
struct Eliminated {
  /// It overwrites `its_tableaus`, which is row-major. So is `pivot_products`, if given.
  explicit Eliminated(Array its_tableaus, decltype(&Backend::eliminate) operation = &Backend::eliminate,
                      const Array* pivot_products = nullptr)
      : tableaus(std::move(its_tableaus)), extent(extent_of(tableaus)) {
    if (!tableaus.ring().is_field())
      throw InputError("elimination needs a prime modulus, and " + describe(tableaus.ring()) + " is not");
    if (extent.columns > INT32_MAX) throw InputError("a matrix to eliminate must have under 2^31 columns");
    pivots.assign(extent.count * extent.rows, kNoPivot);
    if (tableaus.size() == 0) return;
    (tableaus.device().backend().*operation)(
        tableaus.ring().modulus(), ArrayAccess::view(tableaus, extent), pivots,
        pivot_products == nullptr ? Matrices{} : ArrayAccess::elements(*pivot_products));
  }

  [[nodiscard]] std::span<const std::int32_t> pivots_of(std::size_t matrix) const {
    return std::span(pivots).subspan(matrix * extent.rows, extent.rows);
  }
  /// The row whose pivot each column is.
  [[nodiscard]] std::vector<std::optional<std::size_t>> rows_by_column(std::size_t matrix) const {
    std::vector<std::optional<std::size_t>> rows(extent.columns);
    for (std::size_t row = 0; row < extent.rows; ++row) {
      if (const std::int32_t pivot = pivots_of(matrix)[row]; pivot != kNoPivot) rows[pivot] = row;
    }
    return rows;
  }
  [[nodiscard]] std::uint64_t position(std::size_t matrix, std::size_t row, std::size_t column) const {
    return (matrix * extent.rows + row) * extent.columns + column;
  }
  [[nodiscard]] std::string name_of(std::size_t matrix) const {
    return "the matrix" + at_index(matrix, stack_shape(tableaus));
  }

  Array tableaus;
  Extent extent;
  std::vector<std::int32_t> pivots;
};

bool is_odd_permutation(std::span<const std::int32_t> images) {
  std::vector<std::int32_t> rest(images.begin(), images.end());
  bool odd = false;
  for (std::size_t i = 0; i < rest.size(); ++i) {
    for (; static_cast<std::size_t>(rest[i]) != i; odd = !odd) std::swap(rest[i], rest[rest[i]]);
  }
  return odd;
}

// An operand's matrices for one index along the first of the stack's axes.
Array part_of(const Array& operand, const Shape& stack, std::size_t index) {
  if (operand.shape().size() < stack.size() + 2) return operand;
  return operand.select(0, operand.shape().front() == 1 ? 0 : index);
}

// NOLINTNEXTLINE(misc-no-recursion): each level has one axis fewer
Array matrix_product(const Array& left, const Array& right, Device device) {
  const Shape stack = broadcast_shapes(stack_shape(left), stack_shape(right));
  const Shape shape = stacked(stack, extent_of(left).rows, right.shape().back());
  if (left.size() == 0 || right.size() == 0) return right.ring().zeros(shape);
  // Broadcasting copies an operand, so where that would be much the first axis is looped over instead.
  const auto copies_much = [&](const Array& array) {
    const Extent extent = extent_of(array);
    return extent.count > 1 && extent.count < element_count(stack) &&
           spread_over(stack, array).size() / stack.front() >= kElementsWorthACall;
  };
  if (copies_much(left) || copies_much(right)) {
    Array product = ArrayAccess::allocate(right.ring(), shape);
    for (std::size_t i = 0; i < stack.front(); ++i)
      product.select(0, i).assign(matrix_product(part_of(left, stack, i), part_of(right, stack, i), device));
    return product;
  }
  // A single matrix is repeated without a copy.
  const auto prepare = [&](const Array& array) {
    return ArrayAccess::operand(extent_of(array).count == 1 ? array : spread_over(stack, array));
  };
  const auto view = [&](const Array& array) {
    Matrices matrices = ArrayAccess::view(array, extent_of(array));
    if (array.device() != device) matrices.place = Place::kHost;
    return matrices.count < element_count(stack) ? matrices.repeated(element_count(stack)) : matrices;
  };
  const Array a = prepare(left);
  const Array b = prepare(right);
  const Natural& modulus = left.ring().modulus();
  const unsigned left_bits = left.device().backend().survey(ArrayAccess::elements(a), modulus).bits;
  Array product = ArrayAccess::allocate(right.ring(), shape);
  device.backend().product(modulus, view(a).below(left_bits), view(b), view(product), false);
  return product;
}

}  // namespace

Array matmul(const Array& left, const Array& right) {
  require_same_ring(left, right);
  return matmul(left, right, right.device());
}

Array matmul(const Array& left, const Array& right, Device device) {
  require_same_modulus(left, right);
  for (const Device holder : {left.device(), right.device()}) {
    if (holder != device && !holder.backend().keeps_on_host())
      throw InputError("an operand is on " + holder.name() + ", and must be on " + device.name() +
                       " or in host memory");
  }
  const Array a = left.shape().size() == 1 ? left.reshape({1, left.size()}) : left;
  const Array b = as_column(right);
  if (extent_of(a).columns != extent_of(b).rows) {
    throw InputError("cannot multiply shapes " + describe(left.shape()) + " and " + describe(right.shape()));
  }
  Array product = matrix_product(a, b, device);
  if (left.shape().size() == 1) product = product.select(product.shape().size() - 2, 0);
  return right.shape().size() == 1 ? product.select(product.shape().size() - 1, 0) : product;
}

Array inv(const Array& matrices) {
  const std::size_t n = square_size(matrices, "an inverse");
  const Eliminated result(matrices.copy());
  bool in_order = true;
  for (std::size_t i = 0; i < result.pivots.size(); ++i) {
    if (result.pivots[i] == kNoPivot) {
      throw SingularMatrixError(result.name_of(i / n) + " is singular: row " + std::to_string(i % n) +
                                " depends on the rows before it");
    }
    in_order = in_order && static_cast<std::size_t>(result.pivots[i]) == i % n;
  }
  if (in_order) return result.tableaus;
  std::vector<std::uint64_t> positions(matrices.size());
  for (std::size_t m = 0; m < result.extent.count; ++m) {
    const auto pivots = result.pivots_of(m);
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t k = 0; k < n; ++k)
        positions[result.position(m, pivots[i], k)] = result.position(m, i, pivots[k]);
    }
  }
  return result.tableaus.take(positions, matrices.shape());
}

// With b beside a, the row for unknown j ends with minus row j of the solution.
Array solve(const Array& a, const Array& b) {
  require_same_ring(a, b);
  const Array sides = as_column(b);
  if (extent_of(a).rows != extent_of(sides).rows) {
    throw InputError("cannot solve shapes " + describe(a.shape()) + " and " + describe(b.shape()) +
                     ": their rows differ");
  }
  const Shape stack = broadcast_shapes(stack_shape(a), stack_shape(sides));
  const std::size_t unknowns = a.shape().back();
  if (const std::size_t rows = extent_of(a).rows; rows < unknowns && element_count(stack) > 0) {
    throw SingularMatrixError("there are too few rows to solve: " + std::to_string(rows) + " for " +
                              std::to_string(unknowns) + " unknowns");
  }
  const Eliminated result(concatenate(std::array{spread_over(stack, a), spread_over(stack, sides)}, stack.size() + 1));
  std::vector<std::uint64_t> sources;  // where each row of the solutions starts
  bool in_order = true;
  for (std::size_t m = 0; m < result.extent.count && result.extent.columns > 0; ++m) {
    const auto rows = result.rows_by_column(m);
    for (std::size_t j = 0; j < rows.size(); ++j) {
      const std::optional<std::size_t> row = rows[j];
      if (j < unknowns && !row) {
        throw SingularMatrixError(result.name_of(m) + " is singular: column " + std::to_string(j) +
                                  " depends on the columns before it");
      }
      if (j >= unknowns && row) {
        throw InputError("there is no solution: row " + std::to_string(*row) + " of " + result.name_of(m) +
                         " contradicts the rows before it");
      }
      if (row) sources.push_back(result.position(m, *row, unknowns));
      in_order = in_order && row.value_or(j) == j;
    }
  }
  const std::size_t columns = sides.shape().back();
  std::vector<std::uint64_t> positions;
  for (std::size_t i = 0; !in_order && i < sources.size() * columns; ++i)
    positions.push_back(sources[i / columns] + i % columns);
  const Array solution =
      -(in_order && !sources.empty()
            ? result.tableaus.slice(stack.size(), {0, unknowns}).slice(stack.size() + 1, {unknowns, columns})
            : result.tableaus.take(positions, stacked(stack, unknowns, columns)));
  return b.shape().size() == 1 ? solution.select(stack.size() + 1, 0) : solution;
}

Array rref(const Array& matrices) {
  const Eliminated result(matrices.copy());
  if (matrices.size() == 0) return result.tableaus;
  const std::uint64_t zero = matrices.size();
  const std::uint64_t one = zero + 1;
  std::vector<std::uint64_t> positions(matrices.size(), zero);
  for (std::size_t m = 0; m < result.extent.count; ++m) {
    const auto rows = result.rows_by_column(m);
    std::uint64_t* target = &positions[result.position(m, 0, 0)];
    for (std::size_t pivot = 0; pivot < rows.size(); ++pivot) {
      const std::optional<std::size_t> row = rows[pivot];
      if (!row) continue;
      target[pivot] = one;
      for (std::size_t k = pivot + 1; k < rows.size(); ++k) target[k] = rows[k] ? zero : result.position(m, *row, k);
      target += rows.size();
    }
  }
  const Array constants = matrices.ring()(std::array<Natural, 2>{0, 1}, {2});
  return concatenate(std::array{(-result.tableaus).reshape({matrices.size()}), constants})
      .take(positions, matrices.shape());
}

Array det(const Array& matrices) {
  const Shape stack = stack_shape(matrices);
  const Zmod& ring = matrices.ring();
  if (square_size(matrices, "a determinant") == 0 || matrices.size() == 0) {
    const Eliminated checked(matrices.copy());
    return ring(std::array<Natural, 1>{1}, {}).broadcast_to(stack).copy();
  }
  Array products = ArrayAccess::allocate(ring, stack);
  const Eliminated result(matrices.copy(), &Backend::find_pivots, &products);
  std::vector<std::uint64_t> chosen(result.extent.count);
  for (std::size_t m = 0; m < chosen.size(); ++m) {
    if (std::ranges::count(result.pivots_of(m), kNoPivot) == 0)
      chosen[m] = is_odd_permutation(result.pivots_of(m)) ? 1 : 2;
  }
  if (std::ranges::all_of(chosen, [](std::uint64_t choice) { return choice == 2; })) return products;
  const Array signs = -ring(std::array<Natural, 2>{0, 1}, {2});
  const Array factors = concatenate(std::array{signs, -signs.slice(0, {1, 1})});  // 0, -1 and 1
  return products * factors.take(chosen, stack);
}

std::vector<std::vector<std::size_t>> independent_rows(const Array& matrices) {
  const Eliminated result(matrices.copy(), &Backend::find_pivots);
  std::vector<std::vector<std::size_t>> rows(result.extent.count);
  for (std::size_t i = 0; i < result.pivots.size(); ++i) {
    if (result.pivots[i] != kNoPivot) rows[i / result.extent.rows].push_back(i % result.extent.rows);
  }
  return rows;
}

std::vector<std::size_t> rank(const Array& matrices) {
  std::vector<std::size_t> ranks;
  for (const auto& rows : independent_rows(matrices)) ranks.push_back(rows.size());
  return ranks;
}

}  // namespace hashweave::linalg
