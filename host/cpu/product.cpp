#include <numeric>

#include "base/threads.hpp"
#include "cpu/operations.hpp"
#include "cpu/residue_basis.hpp"
#include "cpu/support.hpp"

namespace hashweave::cpu {
namespace {

// These bound a task's copy of its left operand, which is read again for each strip of columns.
constexpr std::size_t kMaxTaskRows = 256;
constexpr std::size_t kMaxLeftResidues = std::size_t{4} << 20;
// Vector products in one kernel call: about a tenth of a second, after which the work can be interrupted.
constexpr std::size_t kMaxRunProducts = std::size_t{1} << 29;
// What reducing a residue costs, in limb products.
constexpr std::size_t kResidueOverhead = 8;
// Below this many limb products, setting up the residues costs more than they save.
constexpr std::size_t kMinResidueProducts = std::size_t{1} << 17;
// Measured with AVX2: up to these, idle lanes or setting the kernel up cost more than the vectors save.
constexpr std::size_t kMaxScalarColumns = 2;
constexpr std::size_t kMaxScalarTerms = 32;

/// How one task goes: its rows, the terms of each kernel call, and the limb products for each term of each entry.
struct Plan {
  std::size_t rows, terms;
  double products;
  bool residues;
};

Plan choose_plan(const Kernels& kernels, unsigned modulus_bits, unsigned limbs, const Matrices& left,
                 std::size_t columns) {
  const std::size_t terms = divide_up(left.columns, divide_up(left.columns, std::size_t{1} << kMaxInnerBits));
  const std::size_t planes = left.bits <= kWordBits ? 1 : divide_up(left.bits, kernels.matrix_bits);
  const Plan direct{std::min(left.rows, kMaxTaskRows), terms, static_cast<double>(planes * round_up(limbs, 5)), false};

  const std::size_t primes = residue_primes(modulus_bits, kernels.matrix_bits);
  const std::size_t rows = std::min(direct.rows, kMaxLeftResidues / (terms * primes));
  const auto shared_by = [&](std::size_t count) {
    return static_cast<double>(limbs + kResidueOverhead) / static_cast<double>(count);
  };
  const Plan through_residues{
      rows, terms, static_cast<double>(primes) * (1 + shared_by(rows) + shared_by(terms) + shared_by(columns)), true};
  const bool large = left.elements() * columns * planes * limbs >= kMinResidueProducts;
  return large && through_residues.products < direct.products ? through_residues : direct;
}

// Lanes run along a row of the result. Without IFMA, they multiply long numbers no faster than GMP does.
bool scalars_are_faster(const Kernels& kernels, const Plan& plan, const Matrices& left, std::size_t columns) {
  return columns <= kMaxScalarColumns || left.elements() * columns <= kMaxScalarTerms ||
         (!plan.residues && kernels.lanes < kMaxLanes && left.bits > kMaxNarrowBits);
}

Operand operand(const Matrices& view, std::size_t matrix, std::size_t row, std::size_t column) {
  return {view.at(matrix, row, column), view.row_pitch, view.words, view.bits};
}

}  // namespace

void product(const Kernels& kernels, const Natural& modulus, const Matrices& left, const Matrices& right,
             const Matrices& out, bool accumulate) {
  const unsigned bits = kernels.matrix_bits;
  const unsigned limbs = divide_up(modulus.bits() + 1, bits);
  const Plan plan = choose_plan(kernels, modulus.bits(), limbs, left, out.columns);
  if (scalars_are_faster(kernels, plan, left, out.columns))
    return product_singly(modulus, left, right, out, accumulate);
  const std::shared_ptr<const ResidueBasis> basis = plan.residues ? residue_basis(modulus, bits, limbs) : nullptr;

  // Rounded up to the two sizes for which the kernels are unrolled, where that costs little. One bit is for the addend.
  const unsigned left_bits = left.bits > 224 ? std::max(left.bits, 257U) : std::max(left.bits, 32U);
  const unsigned quotient_limbs =
      plan.residues ? kResidueQuotientLimbs : divide_up(left_bits + kMaxInnerBits + 1 + 3, bits);
  const mpz_class q = to_mpz(modulus);
  const auto negated = to_limbs(power_of_two(std::size_t{limbs} * bits) - q, bits, limbs);
  const auto reciprocal = to_limbs(power_of_two(modulus.bits() - 2 + quotient_limbs * bits) / q, bits, quotient_limbs);
  const Barrett barrett{modulus.bits(), limbs, quotient_limbs, negated.data(), reciprocal.data()};

  // Every task converts its own rows of the left operand, so a matrix is cut no finer than the threads need.
  const std::size_t threads = available_threads();
  const std::size_t wanted_parts = threads / std::gcd(threads, out.count * divide_up(out.rows, plan.rows));
  const auto column_products =
      static_cast<std::size_t>(plan.products * static_cast<double>(plan.rows * plan.terms)) + 1;
  const std::size_t task_columns = round_up(
      std::min(divide_up(out.columns, wanted_parts), 1 + kMaxRunProducts / column_products * kernels.lanes), kMaxStrip);
  const std::size_t column_parts = divide_up(out.columns, task_columns);
  const std::size_t task_rows =
      divide_up(out.rows, divide_up(out.rows, plan.rows) * divide_up(wanted_parts, column_parts));
  const std::size_t row_parts = divide_up(out.rows, task_rows);

  const std::size_t nanoseconds =
      static_cast<std::size_t>(plan.products + 1) * task_rows * task_columns * (left.columns + 4) / kernels.lanes / 4;
  parallel_for(out.count * row_parts * column_parts, nanoseconds, [&](std::size_t index) {
    const std::size_t matrix = index / column_parts / row_parts;
    const std::size_t row = index / column_parts % row_parts * task_rows;
    const std::size_t column = index % column_parts * task_columns;
    for_each_run(left.columns, plan.terms, [&](std::size_t term, std::size_t terms) {
      if (term > 0) check_interrupt();
      const ProductTask task{operand(left, matrix, row, term),
                             operand(right, matrix, term, column),
                             operand(out, matrix, row, column),
                             std::min(task_rows, out.rows - row),
                             terms,
                             std::min(task_columns, out.columns - column),
                             accumulate || term > 0,
                             barrett,
                             basis.get()};
      kernels.product(task, make_scratch(kernels.product_scratch(task)).get());
    });
  });
}

}  // namespace hashweave::cpu
