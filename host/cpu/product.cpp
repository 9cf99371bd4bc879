#include <cmath>
#include <numeric>

#include "base/threads.hpp"
#include "cpu/operations.hpp"
#include "cpu/residue_basis.hpp"
#include "cpu/rounding.hpp"
#include "cpu/support.hpp"

namespace hashweave::cpu {
namespace {

// These bound a task's copy of its left operand, which is read again for each strip of columns.
constexpr std::size_t kMaxTaskRows = 256;
constexpr std::size_t kMaxLeftResidues = std::size_t{8} << 20;
// A kernel call ends after about this long, and the work can then be interrupted.
constexpr double kMaxRunNanoseconds = 1e8;

/// How the tasks go. The costs were measured with AVX2, and are scaled by the lanes for other instruction sets.
struct Plan {
  enum class Method : std::uint8_t { kSingly, kLimbs, kResidues };

  Method method;
  std::size_t rows, terms;  // of one kernel call
  double nanoseconds;       // for one matrix
  unsigned primes = 0;
};

struct Sizes {
  double rows, terms, columns;
};

Plan plan_singly(const Natural& modulus, const Matrices& left, Sizes sizes) {
  const double limbs = divide_up(modulus.bits(), 64);
  const double products = 0.55 * limbs * divide_up(left.bits, 64);
  const double term = left.bits <= kWordBits ? 0.8 * limbs : 11 + products;
  const double entry = sizes.terms * term + 70 + 2 * limbs + products;
  return {Plan::Method::kSingly, 0, 0, 150 + sizes.columns * (sizes.terms * (8 + limbs / 2) + sizes.rows * entry)};
}

Plan plan_limbs(const Kernels& kernels, const Natural& modulus, const Matrices& left, std::size_t terms, Sizes sizes) {
  const unsigned exact_limbs = divide_up(modulus.bits() + 1, kernels.matrix_bits);
  const double limbs = round_up(exact_limbs, 5);
  const double planes = left.bits <= kWordBits ? 1 : divide_up(left.bits, kernels.matrix_bits);
  const double product = kernels.matrix_bits > kWordBits ? 0.6 : 0.27;
  const bool unrolled = exact_limbs == divide_up(258U, kernels.matrix_bits);
  const double entry = product * limbs * (sizes.terms * planes + (unrolled ? 5 : 12) * planes + 20);
  const double vectors = std::ceil(sizes.columns / kernels.lanes);
  return {Plan::Method::kLimbs, std::min(left.rows, kMaxTaskRows), terms,
          900 + sizes.rows * sizes.terms * planes + vectors * (sizes.terms * (6 + limbs) + sizes.rows * entry)};
}

// An upper bound on the logarithm of every element. An order is often barely over a power of two.
double log2_bound(const Natural& modulus, const Matrices& operand) {
  if (operand.bits < modulus.bits()) return operand.bits;
  const std::span<const Word> words = modulus.words();
  const double top = words.back() + (words.size() > 1 ? (words[words.size() - 2] + 1.0) * 0x1p-32 : 0);
  return std::log2(top) + kWordBits * static_cast<double>(words.size() - 1);
}

Plan plan_residues(const Kernels& kernels, const Natural& modulus, const Matrices& left, const Matrices& right,
                   std::size_t terms, Sizes sizes) {
  const unsigned primes = residue_primes(log2_bound(modulus, left) + log2_bound(modulus, right) + std::log2(terms));
  if (primes == 0) return {Plan::Method::kResidues, 0, 0, INFINITY};
  const std::size_t rows = std::min({left.rows, kMaxTaskRows, kMaxLeftResidues / (terms * primes)});
  const double strip = kernels.residues.strip;
  const double product = 0.2 * primes;  // of a strip, in every prime
  const auto conversion = [&](const Matrices& operand) { return 2.4 * product * (words_for(operand.bits) + 3) + 20; };
  const double recombination = 2.4 * (product + 3) * (words_for(modulus.bits() + 1) + 3) + 30;
  const double even_terms = 2 * std::ceil(sizes.terms / 2);
  const double shared = (even_terms * conversion(right) + 10 * primes) / static_cast<double>(rows);
  const double row = even_terms * product + shared + recombination;
  return {Plan::Method::kResidues, rows, terms,
          600 + 25 * primes +
              sizes.rows * (even_terms * (conversion(left) / strip + 1) + std::ceil(sizes.columns / strip) * row),
          primes};
}

Plan choose_plan(const Kernels& kernels, const Natural& modulus, const Matrices& left, const Matrices& right) {
  const std::size_t terms = divide_up(left.columns, divide_up(left.columns, std::size_t{1} << kMaxInnerBits));
  const Sizes sizes{static_cast<double>(left.rows), static_cast<double>(left.columns),
                    static_cast<double>(right.columns)};
  return std::min({plan_singly(modulus, left, sizes), plan_limbs(kernels, modulus, left, terms, sizes),
                   plan_residues(kernels, modulus, left, right, terms, sizes)},
                  [](const Plan& a, const Plan& b) { return a.nanoseconds < b.nanoseconds; });
}

Operand operand(const Matrices& view, std::size_t matrix, std::size_t row, std::size_t column) {
  return {view.at(matrix, row, column), view.row_pitch, view.words, view.bits};
}

// Every task converts its own rows of the left operand, so a matrix is cut no finer than the threads need.
void run_tasks(const Plan& plan, const Matrices& left, const Matrices& right, const Matrices& out, bool accumulate,
               const auto& kernel) {
  const std::size_t threads = available_threads();
  const std::size_t wanted_parts = threads / std::gcd(threads, out.count * divide_up(out.rows, plan.rows));
  const double entry_nanoseconds = plan.nanoseconds / static_cast<double>(out.rows * out.columns);
  const auto max_columns = static_cast<std::size_t>(kMaxRunNanoseconds / entry_nanoseconds) *
                           divide_up(left.columns, plan.terms) / plan.rows;
  const std::size_t task_columns = round_up(std::min(divide_up(out.columns, wanted_parts), max_columns + 1), kMaxStrip);
  const std::size_t column_parts = divide_up(out.columns, task_columns);
  const std::size_t task_rows =
      divide_up(out.rows, divide_up(out.rows, plan.rows) * divide_up(wanted_parts, column_parts));
  const std::size_t row_parts = divide_up(out.rows, task_rows);

  const std::size_t nanoseconds = static_cast<std::size_t>(plan.nanoseconds) / (row_parts * column_parts);
  parallel_for(out.count * row_parts * column_parts, nanoseconds, [&](std::size_t index) {
    const std::size_t matrix = index / column_parts / row_parts;
    const std::size_t row = index / column_parts % row_parts * task_rows;
    const std::size_t column = index % column_parts * task_columns;
    for_each_run(left.columns, plan.terms, [&](std::size_t term, std::size_t terms) {
      if (term > 0) check_interrupt();
      kernel(ProductTask{operand(left, matrix, row, term), operand(right, matrix, term, column),
                         operand(out, matrix, row, column), std::min(task_rows, out.rows - row), terms,
                         std::min(task_columns, out.columns - column), accumulate || term > 0});
    });
  });
}

void run_plan(const Kernels& kernels, const Plan& plan, const Natural& modulus, const Matrices& left,
              const Matrices& right, const Matrices& out, bool accumulate) {
  if (plan.method == Plan::Method::kSingly) return product_singly(modulus, left, right, out, accumulate);
  if (plan.method == Plan::Method::kResidues) {
    const std::shared_ptr<const ResidueBasis> basis = residue_basis(modulus, plan.primes);
    return run_tasks(plan, left, right, out, accumulate, [&](const ProductTask& task) {
      const Rounding rounding(FE_TONEAREST);
      kernels.residues.product(task, *basis, make_scratch(kernels.residues.scratch(task, *basis)).get());
    });
  }

  // Rounded up to the two sizes for which the kernels are unrolled, where that costs little. One bit is for the addend.
  const unsigned left_bits = left.bits > 224 ? std::max(left.bits, 257U) : std::max(left.bits, 32U);
  const unsigned bits = kernels.matrix_bits;
  const unsigned limbs = divide_up(modulus.bits() + 1, bits);
  const unsigned quotient_limbs = divide_up(left_bits + kMaxInnerBits + 1 + 3, bits);
  const mpz_class q = to_mpz(modulus);
  const auto negated = to_limbs(power_of_two(std::size_t{limbs} * bits) - q, bits, limbs);
  const auto reciprocal = to_limbs(power_of_two(modulus.bits() - 2 + quotient_limbs * bits) / q, bits, quotient_limbs);
  const Barrett barrett{modulus.bits(), limbs, quotient_limbs, negated.data(), reciprocal.data()};
  run_tasks(plan, left, right, out, accumulate, [&](const ProductTask& task) {
    kernels.product(task, barrett, make_scratch(kernels.product_scratch(task, barrett)).get());
  });
}

// The view has no memory.
Matrices turned_shape(const Matrices& view) {
  return Matrices::dense(nullptr, {view.count, view.columns, view.rows}, view.words * kWordBits).below(view.bits);
}

void transpose(const Matrices& from, const Matrices& to) {
  const auto pitches = [](std::size_t matrix, std::size_t row, std::size_t column) {
    return Strides{static_cast<std::int64_t>(matrix), static_cast<std::int64_t>(row),
                   static_cast<std::int64_t>(column)};
  };
  StridedCopy({from.count, from.rows, from.columns}, from.words, from.data,
              pitches(from.matrix_pitch, from.row_pitch, from.words), to.data,
              pitches(to.matrix_pitch, to.words, to.row_pitch))
      .run_on_host();
}

OwnedMatrices transposed(const Matrices& view) {
  OwnedMatrices result = OwnedMatrices::on_host(turned_shape(view), view.words * kWordBits);
  result.bits = view.bits;
  transpose(view, result);
  return result;
}

// Lanes run along a row of the result, so a tall, thin product may be faster with everything transposed. That goes by
// bands of rows, which keeps the copies in the cache.
bool multiply_transposed(const Kernels& kernels, double nanoseconds_to_beat, const Natural& modulus,
                         const Matrices& left, const Matrices& right, const Matrices& out, bool accumulate) {
  const double copying = static_cast<double>(left.rows * left.columns) * (3 + left.words / 4.0) + 1000;
  if (choose_plan(kernels, modulus, turned_shape(right), turned_shape(left)).nanoseconds + copying >=
      nanoseconds_to_beat)
    return false;
  const std::size_t bands = divide_up(out.rows, kMaxStrip);
  const auto nanoseconds = static_cast<std::size_t>(nanoseconds_to_beat) / bands;
  const OwnedMatrices first = transposed(right);
  parallel_for(out.count * bands, nanoseconds, [&](std::size_t index) {
    const std::size_t row = index % bands * kMaxStrip;
    const auto band_of = [&](const Matrices& view) {
      return view.matrices(index / bands, 1).row_range(row, std::min<std::size_t>(kMaxStrip, out.rows - row));
    };
    const OwnedMatrices second = transposed(band_of(left));
    const OwnedMatrices result = transposed(band_of(out));
    run_plan(kernels, choose_plan(kernels, modulus, first, second), modulus, first.matrices(index / bands, 1), second,
             result, accumulate);
    transpose(result, band_of(out));
  });
  return true;
}

}  // namespace

void product(const Kernels& kernels, const Natural& modulus, const Matrices& left, const Matrices& right,
             const Matrices& out, bool accumulate) {
  const Plan plan = choose_plan(kernels, modulus, left, right);
  const bool thin = out.columns < kernels.residues.strip && out.rows > out.columns;
  if (!thin || !multiply_transposed(kernels, plan.nanoseconds, modulus, left, right, out, accumulate))
    run_plan(kernels, plan, modulus, left, right, out, accumulate);
}

}  // namespace hashweave::cpu
