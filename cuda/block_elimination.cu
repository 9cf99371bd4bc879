// Inversion by halves: invert the upper left block, form its Schur complement with products, and invert that.
#include "cuda/product_plan.hpp"
#include "cuda/view.cuh"

namespace hashweave::cuda {
namespace {

constexpr std::size_t kLeafRows = 16;
constexpr unsigned kThreads = 256;
constexpr unsigned kCommitBlocks = 8;  // for each matrix
// Each leaf waits for a field inversion of its own, which only this much work repays.
constexpr std::size_t kMinEntriesPerMultiprocessor = 3000;

// A leaf's pivots stand at [first row of the leaf * count + matrix * rows of the leaf + row].
__global__ void commit_kernel(View work, const std::int32_t* leaf_pivots, std::size_t count, Word* tableaus,
                              std::int32_t* pivots) {
  const std::size_t matrix = blockIdx.x / kCommitBlocks;
  bool on_diagonal = true;
  for (std::size_t row = threadIdx.x; row < work.rows; row += kThreads) {
    const std::size_t leaf = row / kLeafRows * kLeafRows;
    const std::size_t at = leaf * count + matrix * clamped_count(leaf, work.rows, kLeafRows) + row % kLeafRows;
    on_diagonal = on_diagonal && leaf_pivots[at] == static_cast<std::int32_t>(row % kLeafRows);
  }
  const bool succeeded = __syncthreads_and(on_diagonal ? 1 : 0) != 0;
  const std::size_t thread = blockIdx.x % kCommitBlocks * kThreads + threadIdx.x;
  const std::size_t words = succeeded ? work.rows * work.row_pitch : 0;
  for (std::size_t i = thread; i < words; i += kCommitBlocks * kThreads)
    tableaus[matrix * words + i] = work.data[matrix * words + i];
  for (std::size_t row = thread; row < work.rows; row += kCommitBlocks * kThreads) {
    pivots[matrix * work.rows + row] = succeeded ? static_cast<std::int32_t>(row) : kNoPivot;
  }
}

class BlockInversion {
 public:
  BlockInversion(Lane& lane, const Natural& modulus, const Word* tables, const Matrices& tableaus)
      : lane_(lane),
        modulus_(modulus),
        tables_(tables),
        zero_(filled({}, modulus.bits(), 0)),
        no_pivots_(filled({tableaus.count, 1, kLeafRows}, kWordBits, 0xFF)),
        leaf_pivots_(allocate({tableaus.count, 1, tableaus.rows}, kWordBits)) {
    static_assert(kNoPivot == -1);
  }

  [[nodiscard]] const std::int32_t* leaf_pivots() const {
    return reinterpret_cast<const std::int32_t*>(leaf_pivots_.data);
  }

  [[nodiscard]] OwnedMatrices copy_of(const Matrices& view) const {
    OwnedMatrices copy = allocate(view, modulus_.bits());
    assign(copy, view);
    return copy;
  }

  /// In place. `first` is the row of the whole at which this square starts.
  // NOLINTNEXTLINE(misc-no-recursion): each level halves the rows
  void invert(const Matrices& square, std::size_t first) const {
    if (square.rows <= kLeafRows) {
      const OwnedMatrices leaf = copy_of(square);
      eliminate(lane_, modulus_, leaf, reinterpret_cast<const std::int32_t*>(no_pivots_.data),
                reinterpret_cast<std::int32_t*>(leaf_pivots_.data) + first * square.count, {});
      return assign(square, leaf);
    }
    const std::size_t upper = round_up(divide_up(square.rows, 2), kLeafRows);
    const std::size_t lower = square.rows - upper;
    const Matrices a = square.row_range(0, upper).column_range(0, upper);
    const Matrices b = square.row_range(0, upper).column_range(upper, lower);
    const Matrices c = square.row_range(upper, lower).column_range(0, upper);
    const Matrices d = square.row_range(upper, lower).column_range(upper, lower);
    invert(a, first);
    const OwnedMatrices u = negated_product(a, b);
    const OwnedMatrices v = negated_product(c, a);
    multiply({c, u, d, true});
    invert(d, first + upper);
    multiply({d, v, c, false});
    multiply({u, d, b, false});
    multiply({u, c, a, true});
  }

  [[nodiscard]] OwnedMatrices negated_product(const Matrices& left, const Matrices& right) const {
    OwnedMatrices result = allocate({left.count, left.rows, right.columns}, modulus_.bits());
    multiply({left, right, result, false});
    // Each block of the kernel reads its elements before it writes them.
    const Matrices elements = Matrices::dense(result.data, {result.elements(), 1, 1}, result.bits, Place::kDevice);
    elementwise(lane_, Operation::kSubtract, modulus_, zero_.repeated(elements.count), elements, elements);
    return result;
  }

  void assign(const Matrices& to, const Matrices& from) const {
    const auto strides = [](const Matrices& view) {
      return Strides{static_cast<std::ptrdiff_t>(view.matrix_pitch), static_cast<std::ptrdiff_t>(view.row_pitch),
                     view.words};
    };
    copy(lane_, {{to.count, to.rows, to.columns}, to.words, from.data, strides(from), to.data, strides(to)});
  }

 private:
  [[nodiscard]] OwnedMatrices allocate(Extent extent, unsigned bits) const {
    const std::shared_ptr<Word> memory = lane_.allocate(extent.elements() * words_for(bits));
    return {Matrices::dense(memory.get(), extent, bits, Place::kDevice), memory};
  }

  [[nodiscard]] OwnedMatrices filled(Extent extent, unsigned bits, int byte) const {
    OwnedMatrices result = allocate(extent, bits);
    check(cudaMemsetAsync(result.data, byte, result.bytes(), lane_.stream()), "filling memory");
    return result;
  }

  void multiply(const Product& product) const { queue_product(lane_, modulus_, tables_, product); }

  Lane& lane_;
  const Natural& modulus_;
  const Word* tables_;
  OwnedMatrices zero_, no_pivots_, leaf_pivots_;
};

}  // namespace

// In a small field a zero on the diagonal is too likely for the attempt to pay.
bool blocks_are_faster(const Card& card, const Natural& modulus, const Matrices& tableaus) {
  return modulus.bits() <= kTensorModulusBits && modulus.bits() > std::bit_width(tableaus.rows) + 2U &&
         tableaus.rows >= 2 * kLeafRows && tableaus.rows <= tableaus.columns &&
         tableaus.elements() >= kMinEntriesPerMultiprocessor * card.multiprocessors();
}

std::size_t block_elimination_scratch_bytes(const Matrices& tableaus) {
  return 2 * tableaus.bytes() + residue_scratch_bytes(tableaus);
}

void eliminate_by_blocks(Lane& lane, const Natural& modulus, const Word* tables, const Matrices& tableaus,
                         std::int32_t* pivots) {
  const BlockInversion inversion(lane, modulus, tables, tableaus);
  const OwnedMatrices work = inversion.copy_of(tableaus);
  const Matrices square = work.column_range(0, work.rows);
  inversion.invert(square, 0);
  if (work.columns > work.rows) {
    const Matrices rest = work.column_range(work.rows, work.columns - work.rows);
    inversion.assign(rest, inversion.negated_product(square, rest));
  }
  lane.launch(commit_kernel, work.count * kCommitBlocks, kThreads, 0, View(work), inversion.leaf_pivots(), work.count,
              tableaus.data, pivots);
}

}  // namespace hashweave::cuda
