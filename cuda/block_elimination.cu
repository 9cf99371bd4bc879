// Inversion by halves: invert the upper left block, form its Schur complement with products, and invert that.
//
// Nothing is divided until the end. A square is replaced by a matrix N, and gives a scalar n, such that its inverse is
// -N / n. For [[A, B], [C, D]], with (A', a) from A, U = A' B, V = C A', and (S', s) from S = a D + C U:
//   N = [[s A' + U S' V, a U S'], [a S' V, a a S']]        n = a s
// The scalars are kept in Montgomery form, so that scaling an entry is one product.
#include "base/gmp.hpp"
#include "cuda/product_plan.hpp"
#include "cuda/rings.cuh"
#include "cuda/view.cuh"

namespace hashweave::cuda {
namespace {

constexpr std::size_t kLeafRows = 16;
constexpr unsigned kThreads = 256;
constexpr std::size_t kCommitBlockWords = 16384;
constexpr unsigned kScaleThreads = 128;

// Each entry becomes `from` times its matrix's factor: once if it is at or below row `edge`, and once more if it is at
// or past column `edge`; or, with no edge, just once.
struct Scaling {
  View from, to;
  std::size_t entries;
  const Word* factors;  // null to copy
  std::size_t edge;
};

// Entries pass through shared memory, so that global memory is read and written in whole sectors.
template <class Ring>
__global__ void __launch_bounds__(kScaleThreads)
    scale_kernel(const __grid_constant__ typename Ring::Modulus modulus, const __grid_constant__ Scaling job) {
  using Value = typename Ring::Value;
  constexpr int kWords = Ring::kWords;
  __shared__ __align__(16) Word staged[kScaleThreads][kSharedPitch<Ring>];
  __shared__ const Word* sources[kScaleThreads];
  __shared__ Word* targets[kScaleThreads];
  const int present = clamped_count(std::size_t{blockIdx.x} * kScaleThreads, job.entries, kScaleThreads);
  const std::size_t entry = thread_index() < job.entries ? thread_index() : job.entries - 1;
  const std::size_t matrix = entry / (job.to.rows * job.to.columns);
  const auto within = static_cast<unsigned>(entry - matrix * job.to.rows * job.to.columns);
  const unsigned row = within / static_cast<unsigned>(job.to.columns);
  const unsigned column = within % static_cast<unsigned>(job.to.columns);
  sources[threadIdx.x] = job.from.at(matrix, row, column);
  targets[threadIdx.x] = job.to.at(matrix, row, column);
  __syncthreads();
  for (int i = threadIdx.x; i < kScaleThreads * kWords; i += kScaleThreads)
    staged[i / kWords][i % kWords] = i % kWords < job.to.words ? sources[i / kWords][i % kWords] : 0;
  __syncthreads();
  const Ring ring(modulus);
  Value value = Value::load(staged[threadIdx.x], kWords);
  const int times = job.factors == nullptr ? 0
                    : job.edge == 0        ? 1
                                           : (row >= job.edge ? 1 : 0) + (column >= job.edge ? 1 : 0);
#pragma unroll 1
  for (int i = 0; i < times; ++i) value = ring.reduce(ring.multiply(value, job.factors + matrix * kWords));
  value.store(staged[threadIdx.x], kWords);
  __syncthreads();
  for (int i = threadIdx.x; i < present * kWords; i += kScaleThreads) {
    if (i % kWords < job.to.words) targets[i / kWords][i % kWords] = staged[i / kWords][i % kWords];
  }
}

// A leaf's pivots stand at [first row of the leaf * count + matrix * rows of the leaf + row].
__global__ void commit_kernel(View work, const std::int32_t* leaf_pivots, std::size_t count, Word* tableaus,
                              std::int32_t* pivots) {
  const std::size_t blocks_each = gridDim.x / count;
  const std::size_t matrix = blockIdx.x / blocks_each;
  bool on_diagonal = true;
  for (std::size_t row = threadIdx.x; row < work.rows; row += kThreads) {
    const std::size_t leaf = row / kLeafRows * kLeafRows;
    const std::size_t at = leaf * count + matrix * clamped_count(leaf, work.rows, kLeafRows) + row % kLeafRows;
    on_diagonal = on_diagonal && leaf_pivots[at] == static_cast<std::int32_t>(row % kLeafRows);
  }
  const bool succeeded = __syncthreads_and(on_diagonal ? 1 : 0) != 0;
  const std::size_t thread = blockIdx.x % blocks_each * kThreads + threadIdx.x;
  const std::size_t words = succeeded && tableaus != nullptr ? work.rows * work.row_pitch : 0;
  for (std::size_t i = thread; i < words; i += blocks_each * kThreads)
    tableaus[matrix * words + i] = work.data[matrix * words + i];
  for (std::size_t row = thread; row < work.rows; row += blocks_each * kThreads) {
    pivots[matrix * work.rows + row] = succeeded ? static_cast<std::int32_t>(row) : kNoPivot;
  }
}

template <class Width>
class BlockInversion {
  using Ring = typename Width::Dense;
  using Scalars = std::shared_ptr<Word>;  // one for each matrix
  static constexpr unsigned kWords = Width::kWords;

 public:
  BlockInversion(Lane& lane, const Natural& modulus, const Word* tables, const Matrices& tableaus)
      : lane_(lane),
        modulus_(modulus),
        tables_(tables),
        count_(tableaus.count),
        engine_(make_engine(lane, modulus)),
        no_pivots_(allocate({count_, 1, kLeafRows}, kWordBits)),
        leaf_pivots_(allocate({count_, 1, tableaus.rows}, kWordBits)) {
    static_assert(kNoPivot == -1);
    check(cudaMemsetAsync(no_pivots_.data, 0xFF, no_pivots_.bytes(), lane.stream()), "filling memory");
  }

  // Only each upper left block is inverted, to form the Schur complement that the search goes on in.
  void find_pivots(const Matrices& tableaus, std::int32_t* pivots) const {
    Matrices rest = tableaus.column_range(0, tableaus.rows);
    while (rest.rows > kLeafRows) {
      const Quarters quarters(rest);
      const Scalars of_a = invert(quarters.a, tableaus.rows - rest.rows);
      form_complement(quarters, of_a);
      rest = quarters.d;
    }
    eliminate_leaf(rest, tableaus.rows - rest.rows);
    lane_.launch(commit_kernel, count_, kThreads, 0, View(tableaus), as_pivots(leaf_pivots_), count_, nullptr, pivots);
  }

  void solve(const Matrices& tableaus, std::int32_t* pivots) const {
    const OwnedMatrices work = allocate(tableaus, modulus_.bits());
    scale(tableaus, work, nullptr);
    const Matrices square = work.column_range(0, work.rows);
    const Scalars scalar = invert(square, 0);
    const Scalars inverse = engine_->allocate(count_);
    invert_each(lane_, *engine_, modulus_, as_stack(scalar), as_stack(inverse));
    // Inverting n R gave 1 / (n R).
    if (work.columns > work.rows) {
      const Matrices rest = work.column_range(work.rows, work.columns - work.rows);
      scale(product(square, rest), rest, times(line(inverse), power_of_radix(3, 1)).get());
    }
    scale(square, square, times(line(inverse), power_of_radix(3, -1)).get());
    lane_.launch(commit_kernel, count_ * divide_up(tableaus.rows * tableaus.row_pitch, kCommitBlockWords), kThreads, 0,
                 View(work), as_pivots(leaf_pivots_), count_, tableaus.data, pivots);
  }

 private:
  // A square is [[a, b], [c, d]].
  struct Quarters {
    explicit Quarters(const Matrices& square)
        : upper(round_up(divide_up(square.rows, 2), kLeafRows)),
          a(square.row_range(0, upper).column_range(0, upper)),
          b(square.row_range(0, upper).column_range(upper, square.rows - upper)),
          c(square.row_range(upper, b.columns).column_range(0, upper)),
          d(square.row_range(upper, b.columns).column_range(upper, b.columns)) {}

    std::size_t upper;
    Matrices a, b, c, d;
  };

  OwnedMatrices eliminate_leaf(const Matrices& square, std::size_t first) const {
    return eliminate_without_division(lane_, modulus_, square, as_pivots(no_pivots_),
                                      as_pivots(leaf_pivots_) + first * count_);
  }

  // Once `a` has been inverted, turns `d` into S and returns U.
  OwnedMatrices form_complement(const Quarters& quarters, const Scalars& of_a) const {
    OwnedMatrices u = product(quarters.a, quarters.b);
    scale(quarters.d, quarters.d, of_a.get());
    multiply({quarters.c, u, quarters.d, true});
    return u;
  }

  // In place. `first` is the row of the whole at which this square starts.
  // NOLINTNEXTLINE(misc-no-recursion): each level halves the rows
  [[nodiscard]] Scalars invert(const Matrices& square, std::size_t first) const {
    if (square.rows <= kLeafRows) {
      const OwnedMatrices leaf = eliminate_leaf(square, first);
      Matrices numerators = Matrices::dense(leaf.data, square, leaf.bits, Place::kDevice);
      numerators.matrix_pitch = leaf.matrix_pitch;
      scale(numerators, square, nullptr);
      return times(chains::Grid::line(numerators.at(0, square.rows), leaf.matrix_pitch), negated_radix_squared_);
    }
    const Quarters quarters(square);
    const auto& [upper, a, b, c, d] = quarters;
    const Scalars of_a = invert(a, first);
    const OwnedMatrices v = product(c, a);
    const OwnedMatrices u = form_complement(quarters, of_a);
    const Scalars of_s = invert(d, first + upper);
    multiply({d, v, c, false});
    multiply({u, d, b, false});
    scale(a, a, of_s.get());
    multiply({u, c, a, true});
    scale(square, square, of_a.get(), upper);
    return times(line(of_a), line(of_s));
  }

  static std::int32_t* as_pivots(const Matrices& list) { return reinterpret_cast<std::int32_t*>(list.data); }
  static chains::Grid line(const Scalars& scalars) { return chains::Grid::line(scalars.get(), kWords); }
  [[nodiscard]] Matrices as_stack(const Scalars& scalars) const {
    return Matrices::dense(scalars.get(), {count_, 1, 1}, kWords * kWordBits, Place::kDevice);
  }

  [[nodiscard]] chains::Grid power_of_radix(unsigned exponent, int sign) const {
    const mpz_class q = to_mpz(modulus_);
    std::array<Word, kWords> words{};
    store((sign * (power_of_two(std::size_t{exponent} * Width::kRadixBits) % q) + q) % q, words);
    return chains::Grid::line(lane_.input<Word>(words), 0);
  }

  [[nodiscard]] Scalars times(const chains::Grid& left, const chains::Grid& right) const {
    Scalars result = engine_->allocate(count_);
    engine_->run(chains::Pairs{{count_, 1, kWords, line(result), kWords}, left, right});
    return result;
  }

  void scale(const Matrices& from, const Matrices& to, const Word* factors, std::size_t edge = 0) const {
    lane_.launch(scale_kernel<Ring>, divide_up(to.elements(), kScaleThreads), kScaleThreads, 0,
                 Width::modulus(modulus_), {View(from), View(to), to.elements(), factors, edge});
  }

  [[nodiscard]] OwnedMatrices product(const Matrices& left, const Matrices& right) const {
    OwnedMatrices result = allocate({count_, left.rows, right.columns}, modulus_.bits());
    multiply({left, right, result, false});
    return result;
  }

  [[nodiscard]] OwnedMatrices allocate(Extent extent, unsigned bits) const {
    const std::shared_ptr<Word> memory = lane_.allocate(extent.elements() * words_for(bits));
    return {Matrices::dense(memory.get(), extent, bits, Place::kDevice), memory};
  }

  void multiply(const Product& product) const { queue_product(lane_, modulus_, tables_, product); }

  Lane& lane_;
  const Natural& modulus_;
  const Word* tables_;
  std::size_t count_;
  std::unique_ptr<ChainEngine> engine_;
  OwnedMatrices no_pivots_, leaf_pivots_;
  chains::Grid negated_radix_squared_ = power_of_radix(2, -1);
};

}  // namespace

// In a small field a zero on the diagonal is too likely for the attempt to pay.
bool blocks_are_faster(const Card& card, const Natural& modulus, const Matrices& tableaus) {
  return modulus.bits() <= kTensorModulusBits && modulus.bits() > std::bit_width(tableaus.rows) + 2U &&
         tableaus.rows >= 2 * kLeafRows && tableaus.rows <= tableaus.columns &&
         tableaus.elements() >= tuning.block_inversion_entries * card.multiprocessors();
}

std::size_t block_elimination_scratch_bytes(const Matrices& tableaus) {
  return 2 * tableaus.bytes() + residue_scratch_bytes(tableaus);
}

void eliminate_by_blocks(Lane& lane, Goal goal, const Natural& modulus, const Word* tables, const Matrices& tableaus,
                         std::int32_t* pivots) {
  require_known_answer(lane, Family::kBlockElimination, modulus);
  with_prime_width(modulus, [&]<class Width>(Width) {
    if constexpr (Width::kWords <= words_for(kTensorModulusBits) + 1) {
      const BlockInversion<Width> inversion(lane, modulus, tables, tableaus);
      goal == Goal::kPivots ? inversion.find_pivots(tableaus, pivots) : inversion.solve(tableaus, pivots);
    }
  });
}

}  // namespace hashweave::cuda
