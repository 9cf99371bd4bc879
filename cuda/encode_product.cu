// Encoding on int8 tensor cores. Byte plane a of the coefficients times byte plane t of the symbols adds to diagonal
// a + t of the result. A block walks along 128 rows in tiles of 8 columns; each warp keeps the planes of its 16 rows
// of coefficients in registers, and a thread ends up with every diagonal of four symbols.
#include "cuda/symbols.cuh"
#include "cuda/tensor.cuh"

namespace hashweave::cuda {
namespace {

constexpr int kWarps = 8;
constexpr int kThreads = kWarps * 32;
constexpr int kBlockRows = kWarps * 16;
constexpr int kPlanes = 33;
constexpr int kSteps = kTensorTerms / 32;
// Enough blocks that the last wave is a small part of the time, but each with enough tiles to repay its coefficients.

constexpr std::size_t kMinStripTiles = 4;

struct Shared {
  // [word][byte][16 terms][column][term], as ldmatrix reads it. The padding spreads a transposed store over all banks.
  struct {
    Word bytes[4][kTensorTerms / 16][kTileColumns][4];
    Word padding[4];
  } planes[kSymbolWords];
  // The next tile on its way in. Each thread reads back only what it copied.
  Word incoming[kSymbolWords][4][kThreads];
  // Half a warp's results. Four words of padding make both its writes and its reads free of conflicts.
  Word outgoing[kWarps][8][kTileColumns * kSymbolWords + 4];
};

struct Encoding {
  ScaledModulus modulus;
  View left, right, out;
  unsigned row_blocks, strips, strip_tiles;
  bool accumulate;
};

using Coefficients = uint4[4][kSteps];  // by byte plane

__device__ void load_coefficients(Coefficients& planes, const View& left, std::size_t matrix, std::size_t first_row) {
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int step = 0; step < kSteps; ++step) {
    uint2 low[4];
    uint2 high[4];
#pragma unroll
    for (int part = 0; part < 4; ++part) {
      const std::size_t row = first_row + lane / 4 + 8 * (part % 2);
      const int term = 32 * step + 16 * (part / 2) + 4 * (lane % 4);
      const int terms = row < left.rows ? static_cast<int>(left.columns) - term : 0;
      const Word* const source = left.at(matrix, row, term);
      Word words[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) words[i] = i < terms ? source[i * left.words] : 0;
      low[part] = byte_planes<0>(words);
      high[part] = byte_planes<1>(words);
    }
    planes[0][step] = {low[0].x, low[1].x, low[2].x, low[3].x};
    planes[1][step] = {low[0].y, low[1].y, low[2].y, low[3].y};
    planes[2][step] = {high[0].x, high[1].x, high[2].x, high[3].x};
    planes[3][step] = {high[0].y, high[1].y, high[2].y, high[3].y};
  }
}

// A thread takes the same 9 words of a tile's row in four adjacent terms.
__device__ void fetch_tile(Shared& shared, const Encoding& job, std::size_t matrix, std::size_t column) {
  const View& right = job.right;
  const unsigned target = shared_address(&shared.incoming[0][0][threadIdx.x]);
  const TileRow tile(job.modulus, right, clamped_count(column, right.columns, kTileColumns));
  const unsigned first_term = threadIdx.x / 8 * 4;
  const Word* const start = right.at(matrix, first_term, column);
#pragma unroll
  for (int pass = 0; pass < kSymbolWords; ++pass) {
    const Word* source = start + tile.offset(pass);
#pragma unroll
    for (int i = 0; i < 4; ++i, source += right.row_pitch) {
      if (tile.has(pass) && first_term + i < right.rows)
        copy_word_async(target + (pass * 4 + i) * kThreads * sizeof(Word), source);
    }
  }
}

__device__ void transpose_tile(Shared& shared) {
  const int quad = threadIdx.x / 8;
#pragma unroll
  for (int pass = 0; pass < kSymbolWords; ++pass) {
    Word words[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) words[i] = shared.incoming[pass][i][threadIdx.x];
    const uint2 low = byte_planes<0>(words);
    const uint2 high = byte_planes<1>(words);
    const Word planes[4] = {low.x, low.y, high.x, high.y};
    auto& target = shared.planes[TileRow::word(pass)].bytes;
#pragma unroll
    for (int byte = 0; byte < 4; ++byte) target[byte][quad / 4][TileRow::column(pass)][quad % 4] = planes[byte];
  }
}

// Sums 0 and 1 are for row g, and 2 and 3 for row g + 8; the even ones for column t, and the odd ones for t + 4.
__device__ void multiply_tile(Sum (&sums)[4], const Shared& shared, const Coefficients& coefficients) {
  const int lane = threadIdx.x % 32;
  const unsigned base = shared_address(shared.planes[0].bytes[0][lane / 8][lane % 8 / 2 + lane % 2 * 4]);
  // A diagonal sums at most 4 x 128 byte products, so it stays under 2^25.
  Word diagonals[4 * kSymbolWords][4] = {};
  std::uint64_t carries[4] = {};
#pragma unroll
  for (int plane = 0; plane < 4 * kSymbolWords; ++plane) {
    if (plane < kPlanes) {
      const unsigned address =
          base + plane / 4 * sizeof shared.planes[0] + plane % 4 * sizeof shared.planes[0].bytes[0];
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const uint4 symbols = load_matrices(address + half * sizeof shared.planes[0].bytes[0] / 2);
#pragma unroll
        for (int a = 0; a < 4; ++a) mma(diagonals[plane + a], coefficients[a][2 * half], symbols.x, symbols.y);
#pragma unroll
        for (int a = 0; a < 4; ++a) mma(diagonals[plane + a], coefficients[a][2 * half + 1], symbols.z, symbols.w);
      }
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      carries[i] += std::uint64_t{diagonals[plane][i]} << (plane % 4 * 8);
      if (plane % 4 == 3) {
        sums[i][plane / 4] = static_cast<Word>(carries[i]);
        carries[i] >>= kWordBits;
      }
    }
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) sums[i][kSymbolWords] = static_cast<Word>(carries[i]);
}

__device__ void store_tile(Sum (&sums)[4], Shared& shared, const Encoding& job, std::size_t matrix,
                           std::size_t first_row, std::size_t column) {
  const int lane = threadIdx.x % 32;
  auto& staged = shared.outgoing[threadIdx.x / 32];
#pragma unroll
  for (int half = 0; half < 2; ++half) {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const int own_column = lane % 4 + 4 * i;
      Sum& sum = sums[2 * half + i];
      if (job.accumulate)
        add_stored(sum, job.modulus, job.out, matrix, first_row + 8 * half + lane / 4, column + own_column);
      reduce_to(&staged[lane / 4][own_column * kSymbolWords], sum, job.modulus);
    }
    __syncwarp();
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const int row = lane / 8 * 2 + i;
      store_tile_row(staged[row], job.modulus, job.out, matrix, first_row + 8 * half + row, column);
    }
    __syncwarp();
  }
}

__global__ void __launch_bounds__(kThreads, 1) encode_kernel(const __grid_constant__ Encoding job) {
  extern __shared__ __align__(16) Word memory[];
  Shared& shared = *reinterpret_cast<Shared*>(memory);
  const std::size_t matrix = blockIdx.x / job.strips / job.row_blocks;
  const std::size_t first_row =
      std::size_t{blockIdx.x} / job.strips % job.row_blocks * kBlockRows + threadIdx.x / 32 * 16;
  const std::size_t first_column = std::size_t{blockIdx.x} % job.strips * job.strip_tiles * kTileColumns;
  const std::size_t end = first_column + clamped_count(first_column, job.out.columns, job.strip_tiles * kTileColumns);

  // Words and terms that the operand lacks stay zero. Columns that it lacks keep old values, and are not stored.
#pragma unroll
  for (int i = 0; i < 4 * kSymbolWords; ++i) shared.incoming[i / 4][i % 4][threadIdx.x] = 0;
  fetch_tile(shared, job, matrix, first_column);
  Coefficients coefficients;
  load_coefficients(coefficients, job.left, matrix, first_row);
#pragma unroll 1
  for (std::size_t column = first_column; column < end; column += kTileColumns) {
    wait_for_copies();
    __syncthreads();
    transpose_tile(shared);
    __syncthreads();
    if (column + kTileColumns < end) fetch_tile(shared, job, matrix, column + kTileColumns);
    if (first_row >= job.out.rows) continue;
    Sum sums[4];
    multiply_tile(sums, shared, coefficients);
    store_tile(sums, shared, job, matrix, first_row, column);
  }
}

}  // namespace

void encode_product(Lane& lane, const Natural& modulus, const Product& product) {
  require_known_answer(lane, Family::kEncoding);
  constexpr std::size_t kMaxStripTiles = 1 << 16;
  const Matrices& out = product.out;
  const std::size_t row_blocks = divide_up(out.rows, kBlockRows);
  const std::size_t tiles = divide_up(out.columns, kTileColumns);
  const std::size_t wanted =
      divide_up(lane.card().multiprocessors() * tuning.encode_blocks_per_multiprocessor, out.count * row_blocks);
  const std::size_t strip_tiles = std::clamp(divide_up(tiles, wanted), kMinStripTiles, kMaxStripTiles);
  const std::size_t strips = divide_up(tiles, strip_tiles);
  lane.launch(
      encode_kernel, out.count * row_blocks * strips, kThreads, sizeof(Shared),
      {ScaledModulus(modulus), View(product.left), View(product.right), View(out), static_cast<unsigned>(row_blocks),
       static_cast<unsigned>(strips), static_cast<unsigned>(strip_tiles), product.accumulate});
}

}  // namespace hashweave::cuda
