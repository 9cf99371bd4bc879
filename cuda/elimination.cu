// Gauss-Jordan elimination without division. A tableau is held as numerators over one common denominator, so each
// matrix needs a single inversion, at the end. All of them gain the same power of the radix, so none is converted.
#include <cooperative_groups.h>

#include "base/gmp.hpp"
#include "cuda/kernels.hpp"
#include "cuda/rings.cuh"
#include "cuda/view.cuh"

namespace hashweave::cuda {
namespace {

constexpr unsigned kThreads = 128;
// After a buffer's entries come the denominator, and the product of all earlier denominators. Each pivot is its
// numerator over the denominator of its time, so the first over the second is the product of the pivots.
constexpr std::size_t kExtras = 2;

struct Elimination {
  View tableaus;
  Word* work;   // for each matrix, two buffers of its entries and the extras; the result is in the first
  Word* taken;  // for each block, whether each column is a pivot
  const std::int32_t* pivots_before;
  std::int32_t* pivots_after;
  unsigned blocks_per_matrix;
  std::size_t first_row, end_row;  // of this launch; an earlier one left its work in the first buffer
};

// The first free column in which the row is nonzero, or `columns`. Every block of a matrix finds the same one.
template <int Words>
__device__ unsigned find_pivot(const Word* row, const Word* taken, unsigned columns) {
  __shared__ unsigned found;
  if (threadIdx.x == 0) found = columns;
  __syncthreads();
  for (unsigned column = threadIdx.x; column < columns; column += kThreads) {
    if (taken[column] != 0) continue;
    Word any = 0;
    for (int word = 0; word < Words; ++word) any |= row[std::size_t{column} * Words + word];
    if (any != 0) {
      atomicMin(&found, column);
      break;
    }
  }
  __syncthreads();
  return found;
}

// One entry after the exchange step on (pivot_row, pivot_column), with pivot p and denominator d:
//   elsewhere        entry * p - column * row        in the pivot's row    0 - d * row
//   in its column    column * d                      the pivot             d * d             the denominator  d * p
template <class Ring>
__device__ typename Ring::Value exchanged(const Ring& ring, const Word* from, std::size_t entry, std::size_t entries,
                                          unsigned columns, std::size_t pivot_row, unsigned pivot_column) {
  using Value = typename Ring::Value;
  const auto at = [&](std::size_t row, std::size_t column) { return from + (row * columns + column) * Ring::kWords; };
  const Word* const denominator = from + entries * Ring::kWords;
  const std::size_t row = entry / columns;
  const std::size_t column = entry % columns;
  const bool is_extra = entry >= entries;
  const bool in_row = row == pivot_row;
  const bool in_column = column == pivot_column && !is_extra;
  const Word* const factor = in_row || is_extra ? denominator : at(row, pivot_column);

  const Value kept = Value::load(in_column ? factor : at(row, column), in_row && !in_column ? 0 : Ring::kWords);
  const Value scaled =
      ring.reduce(ring.multiply(kept, in_column || entry > entries ? denominator : at(pivot_row, pivot_column)));
  const Value multiple = Value::load(factor, in_column || is_extra ? 0 : Ring::kWords);
  return ring.subtract(scaled, ring.reduce(ring.multiply(multiple, at(pivot_row, column))));
}

template <class Ring>
__global__ void __launch_bounds__(kThreads, 3)
    elimination_kernel(const __grid_constant__ typename Ring::Modulus modulus, const Elimination job) {
  constexpr int kWords = Ring::kWords;
  const auto synchronize = [&] {
    if (job.blocks_per_matrix > 1) {
      cooperative_groups::this_grid().sync();
    } else {
      __syncthreads();
    }
  };
  const std::size_t matrix = blockIdx.x / job.blocks_per_matrix;
  const std::size_t thread = blockIdx.x % job.blocks_per_matrix * kThreads + threadIdx.x;
  const std::size_t threads = std::size_t{job.blocks_per_matrix} * kThreads;
  const std::size_t rows = job.tableaus.rows;
  const auto columns = static_cast<unsigned>(job.tableaus.columns);
  const std::size_t entries = rows * columns;
  const std::size_t buffer_words = (entries + kExtras) * kWords;
  Word* const result = job.work + 2 * matrix * buffer_words;
  Word* const taken = job.taken + std::size_t{blockIdx.x} * columns;
  const std::int32_t* const pivots = job.pivots_before + matrix * rows;

  for (std::size_t i = thread; job.first_row == 0 && i < buffer_words; i += threads) {
    const int word = static_cast<int>(i % kWords);
    const bool stored = i / kWords < entries && word < job.tableaus.words;
    result[i] = stored ? job.tableaus.at(matrix, i / kWords / columns, i / kWords % columns)[word]
                       : i / kWords >= entries && word == 0;
  }
  for (unsigned column = threadIdx.x; column < columns; column += kThreads) taken[column] = 0;
  __syncthreads();
  for (std::size_t row = threadIdx.x; row < rows; row += kThreads) {
    const std::int32_t pivot = row < job.first_row ? job.pivots_after[matrix * rows + row] : pivots[row];
    if (pivot != kNoPivot) taken[pivot] = 1;
  }
  synchronize();

  const Ring ring(modulus);
  Word* from = result;
  Word* to = result + buffer_words;
  for (std::size_t row = job.first_row; row < job.end_row; ++row) {
    std::int32_t pivot = pivots[row];
    const unsigned column =
        pivot == kNoPivot ? find_pivot<kWords>(from + row * columns * kWords, taken, columns) : columns;
    if (column < columns) {
      pivot = static_cast<std::int32_t>(column);
      if (threadIdx.x == 0) taken[column] = 1;
      // Whole warps take each turn of this loop, since teams shuffle.
      for (std::size_t first = thread / 32 * 32; first < (entries + kExtras) * kLanesOf<Ring>; first += threads) {
        const std::size_t entry = (first + threadIdx.x % 32) / kLanesOf<Ring>;
        const auto value = exchanged(ring, from, entry <= entries ? entry : entries + 1, entries, columns, row, column);
        if (entry < entries + kExtras) value.store(to + entry * kWords, kWords);
      }
      Word* const written = to;
      to = from;
      from = written;
    }
    if (thread == 0) job.pivots_after[matrix * rows + row] = pivot;
    synchronize();
  }
  if (from != result) {
    for (std::size_t i = thread; i < buffer_words; i += threads) result[i] = from[i];
  }
}

template <class Width>
void run_steps(Lane& lane, const Natural& modulus, const Matrices& tableaus, Elimination job) {
  using Ring = typename Width::Spread;
  const auto kernel = elimination_kernel<Ring>;
  int resident = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, kThreads, 0), "planning a launch");
  const std::size_t useful = divide_up((tableaus.rows * tableaus.columns + kExtras) * kLanesOf<Ring>, kThreads);
  job.blocks_per_matrix = std::clamp<std::size_t>(resident * lane.card().multiprocessors() / tableaus.count, 1, useful);
  const std::size_t blocks = tableaus.count * job.blocks_per_matrix;
  const std::shared_ptr<Word> taken = lane.allocate(blocks * tableaus.columns);
  job.taken = taken.get();
  const double step_work = 2 * static_cast<double>(tableaus.elements()) * product_work(modulus);
  for_each_run(tableaus.rows, static_cast<std::size_t>(launch_work(lane.card()) / step_work),
               [&](std::size_t first, std::size_t rows) {
                 if (first > 0) lane.pause();
                 job.first_row = first;
                 job.end_row = first + rows;
                 if (job.blocks_per_matrix > 1)
                   return lane.launch_together(kernel, blocks, kThreads, Width::modulus(modulus), job);
                 lane.launch(kernel, blocks, kThreads, 0, Width::modulus(modulus), job);
               });
}

}  // namespace

std::size_t elimination_scratch_bytes(const Natural& modulus, const Matrices& tableaus) {
  const std::size_t numbers = 2 * (tableaus.rows * tableaus.columns + kExtras) + power_scratch_numbers(modulus.bits());
  return tableaus.count * (numbers * engine_words(modulus) + tableaus.columns) * sizeof(Word);
}

OwnedMatrices eliminate_without_division(Lane& lane, const Natural& modulus, const Matrices& tableaus,
                                         const std::int32_t* pivots_before, std::int32_t* pivots_after) {
  require_known_answer(lane, Family::kElimination, modulus);
  const unsigned words = engine_words(modulus);
  const Extent extent{tableaus.count, 2, tableaus.rows * tableaus.columns + kExtras};
  const std::shared_ptr<Word> work = lane.allocate(extent.elements() * words);
  with_prime_width(modulus, [&]<class Width>(Width) {
    run_steps<Width>(lane, modulus, tableaus,
                     {View(tableaus), work.get(), nullptr, pivots_before, pivots_after, 1, 0, 0});
  });
  return {Matrices::dense(work.get(), extent, words * kWordBits, Place::kDevice), work};
}

void invert_each(Lane& lane, ChainEngine& engine, const Natural& modulus, const Matrices& numbers,
                 const Matrices& inverses) {
  std::vector<Word> exponent(words_for(modulus.bits()));
  store(to_mpz(modulus) - 2, exponent);
  run_powers(engine, numbers, lane.input(Matrices::dense(exponent.data(), {}, modulus.bits())).repeated(numbers.count),
             inverses);
}

void eliminate(Lane& lane, const Natural& modulus, const Matrices& tableaus, const std::int32_t* pivots_before,
               std::int32_t* pivots_after, const Matrices& pivot_products) {
  const std::unique_ptr<ChainEngine> engine = make_engine(lane, modulus);
  const unsigned words = engine->words();
  const std::size_t entries = tableaus.rows * tableaus.columns;
  const OwnedMatrices buffers = eliminate_without_division(lane, modulus, tableaus, pivots_before, pivots_after);
  // Divides `count` numbers from `first` on by the next, which is inverted in the second buffer.
  const auto divide = [&](std::size_t first, std::size_t count, const Matrices& out) {
    const Matrices inverses = buffers.row_range(1, 1).column_range(0, 1);
    invert_each(lane, *engine, modulus, buffers.row_range(0, 1).column_range(first + count, 1), inverses);
    enter_montgomery_form(*engine, inverses, chains::Grid::line(inverses.data + words, buffers.matrix_pitch));
    engine->run(chains::Pairs{{out.elements(), 1, words, chains::Grid::line(out.data, out.words), out.words},
                              {buffers.at(0, 0, first), words, count, buffers.matrix_pitch},
                              {inverses.data + words, 0, count, buffers.matrix_pitch}});
  };
  divide(0, entries, tableaus);
  if (pivot_products.data != nullptr) divide(entries, 1, pivot_products);
}

}  // namespace hashweave::cuda
