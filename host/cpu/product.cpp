#include "cpu/operations.hpp"
#include "cpu/support.hpp"
#include "system/threads.hpp"

namespace hashweave::cpu {
namespace {

// Bounds a task's copy of its left operand, which is read again for each vector of columns.
constexpr std::size_t kMaxTaskRows = 256;
constexpr std::size_t kTasksPerThread = 2;
// Vector products in one kernel call: about a tenth of a second, after which the work can be interrupted.
constexpr std::size_t kMaxRunProducts = std::size_t{1} << 28;

Operand operand(const Matrices& view, std::size_t matrix, std::size_t row, std::size_t column) {
  return {view.at(matrix, row, column), view.row_pitch, view.words, view.bits};
}

}  // namespace

void product(const Kernels& kernels, const Natural& modulus, const Matrices& left, const Matrices& right,
             const Matrices& out, bool accumulate) {
  const unsigned bits = kernels.matrix_bits;
  const unsigned limbs = divide_up(modulus.bits() + 1, bits);
  // Rounded up to the two sizes for which the kernels are unrolled, where that costs little. One bit is for the addend.
  const unsigned left_bits = left.bits > 224 ? std::max(left.bits, 257U) : std::max(left.bits, 32U);
  const unsigned quotient_limbs = divide_up(left_bits + kMaxInnerBits + 1 + 3, bits);
  const mpz_class q = to_mpz(modulus);
  const auto negated = to_limbs(power_of_two(std::size_t{limbs} * bits) - q, bits, limbs);
  const auto reciprocal = to_limbs(power_of_two(modulus.bits() - 2 + quotient_limbs * bits) / q, bits, quotient_limbs);
  const Barrett barrett{modulus.bits(), limbs, quotient_limbs, negated.data(), reciprocal.data()};

  const std::size_t threads = available_threads();
  const std::size_t wanted_parts = threads == 1 ? 1 : divide_up(threads * kTasksPerThread, out.count);
  const std::size_t vectors = divide_up(out.columns, kernels.lanes);
  const std::size_t run_terms = std::min(left.columns, std::size_t{1} << kMaxInnerBits);
  const std::size_t limb_products = divide_up(left.bits, bits) * limbs;
  const std::size_t max_vectors = 1 + kMaxRunProducts / (std::min(out.rows, kMaxTaskRows) * run_terms * limb_products);
  const std::size_t task_columns = std::min(divide_up(vectors, wanted_parts), max_vectors) * kernels.lanes;
  const std::size_t column_parts = divide_up(out.columns, task_columns);
  const std::size_t task_rows = std::min(kMaxTaskRows, divide_up(out.rows, divide_up(wanted_parts, column_parts)));
  const std::size_t row_parts = divide_up(out.rows, task_rows);

  const std::size_t nanoseconds = task_rows * task_columns * (left.columns + 4) * limb_products / kernels.lanes / 4;
  parallel_for(out.count * row_parts * column_parts, nanoseconds, [&](std::size_t index) {
    const std::size_t matrix = index / column_parts / row_parts;
    const std::size_t row = index / column_parts % row_parts * task_rows;
    const std::size_t column = index % column_parts * task_columns;
    for_each_run(left.columns, run_terms, [&](std::size_t term, std::size_t terms) {
      if (term > 0) check_interrupt();
      const ProductTask task{operand(left, matrix, row, term),
                             operand(right, matrix, term, column),
                             operand(out, matrix, row, column),
                             std::min(task_rows, out.rows - row),
                             terms,
                             std::min(task_columns, out.columns - column),
                             accumulate || term > 0,
                             barrett};
      kernels.product(task, Scratch(kernels.product_scratch(task)).get());
    });
  });
}

}  // namespace hashweave::cpu
