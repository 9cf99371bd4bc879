// The matrix product for any modulus: a team of lanes to an output, operands staged through shared memory.
#include "cuda/kernels.hpp"
#include "cuda/rings.cuh"
#include "cuda/view.cuh"

namespace hashweave::cuda {
namespace {

constexpr std::size_t kSharedBytes = std::size_t{24} << 10;

template <class Ring>
struct Tiling {
  PlainModulus<Ring> modulus;
  int rows, columns, terms;  // of a tile; rows x columns is the number of teams
  unsigned row_tiles, column_tiles;
  bool accumulate;
};

// Copies a rows x columns corner of a view to numbers of `Words` words, `pitch` apart, with zeros outside the view.
template <int Words>
__device__ void stage(Word* tile, int pitch, const View& view, std::size_t matrix, std::size_t row, std::size_t column,
                      int rows, int columns) {
  for (int i = threadIdx.x; i < rows * columns * Words; i += static_cast<int>(blockDim.x)) {
    const int number = i / Words;
    const int word = i % Words;
    const std::size_t r = row + number / columns;
    const std::size_t c = column + number % columns;
    tile[number * pitch + word] =
        r < view.rows && c < view.columns && word < view.words ? view.at(matrix, r, c)[word] : 0;
  }
}

template <class Ring>
__global__ void __launch_bounds__(kStagingThreads<Ring>, 3)
    tiled_product_kernel(const __grid_constant__ Tiling<Ring> tiling, View left, View right, View out) {
  using Value = typename Ring::Value;
  extern __shared__ __align__(16) Word left_tile[];
  Word* const right_tile = left_tile + tiling.rows * tiling.terms * kSharedPitch<Ring>;
  const std::size_t matrix = blockIdx.x / tiling.column_tiles / tiling.row_tiles;
  const std::size_t first_row = std::size_t{blockIdx.x} / tiling.column_tiles % tiling.row_tiles * tiling.rows;
  const std::size_t first_column = std::size_t{blockIdx.x} % tiling.column_tiles * tiling.columns;
  const int row = threadIdx.x / kLanesOf<Ring> / tiling.columns;
  const int column = threadIdx.x / kLanesOf<Ring> % tiling.columns;

  const Ring ring(tiling.modulus.modulus);
  Value sum{};
  for (std::size_t first = 0; first < left.columns; first += tiling.terms) {
    const int terms = clamped_count(first, left.columns, tiling.terms);
    __syncthreads();
    stage<Ring::kWords>(left_tile, kSharedPitch<Ring>, left, matrix, first_row, first, tiling.rows, terms);
    stage<Ring::kWords>(right_tile, kSharedPitch<Ring>, right, matrix, first, first_column, terms, tiling.columns);
    __syncthreads();
#pragma unroll 1
    for (int term = 0; term < terms; ++term) {
      const Value b = Value::load(right_tile + (term * tiling.columns + column) * kSharedPitch<Ring>, Ring::kWords);
      sum = ring.add(sum, ring.reduce(ring.multiply(b, left_tile + (row * terms + term) * kSharedPitch<Ring>)));
    }
  }
  // Each term was divided by the radix once.
  sum = tiling.modulus.restore(ring, sum);
  const bool inside = first_row + row < out.rows && first_column + column < out.columns;
  Word* const target = out.at(matrix, first_row + row, first_column + column);
  sum = ring.add(sum, Value::load(target, inside && tiling.accumulate ? out.words : 0));
  if (inside) sum.store(target, out.words);
}

template <class Width>
void launch(Lane& lane, const Natural& modulus, const Product& product) {
  using Ring = typename Width::Spread;
  constexpr std::size_t kTeams = kStagingThreads<Ring> / kLanesOf<Ring>;
  const Matrices& out = product.out;
  // Square tiles stage least; a thin output gets thin tiles, so that no team idles.
  const std::size_t square = std::size_t{1} << std::bit_width(kTeams) / 2;
  const std::size_t rows = std::min(std::bit_ceil(out.rows), kTeams / std::min(std::bit_ceil(out.columns), square));
  const std::size_t columns = kTeams / rows;
  const std::size_t term_bytes = (rows + columns) * kSharedPitch<Ring> * sizeof(Word);
  const std::size_t terms = std::min(kSharedBytes / term_bytes, product.left.columns);

  const Tiling<Ring> tiling{PlainModulus<Ring>::template of<Width>(modulus),
                            static_cast<int>(rows),
                            static_cast<int>(columns),
                            static_cast<int>(terms),
                            static_cast<unsigned>(divide_up(out.rows, rows)),
                            static_cast<unsigned>(divide_up(out.columns, columns)),
                            product.accumulate};
  lane.launch(tiled_product_kernel<Ring>, out.count * tiling.row_tiles * tiling.column_tiles, kStagingThreads<Ring>,
              terms * term_bytes, tiling, View(product.left), View(product.right), View(out));
}

}  // namespace

void tiled_product(Lane& lane, const Natural& modulus, const Product& product) {
  require_known_answer(lane, Family::kTiledProduct, modulus);
  with_width(modulus, [&]<class Width>(Width) { launch<Width>(lane, modulus, product); });
}

}  // namespace hashweave::cuda
