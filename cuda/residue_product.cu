// The full-width product on int8 tensor cores, through residues modulo 33 primes of 16 bits: 132 byte products a term,
// where byte planes would take 1,089. The conversions in and out are byte products too.
//
// A first kernel turns the left operand into residues, stored as fragments. The main kernel gives a block 128 rows by
// up to 24 columns, and a slab of shared memory for each prime, which holds the right operand and then the result.
#include "cuda/residue_tables.hpp"
#include "cuda/symbols.cuh"
#include "cuda/tensor.cuh"

namespace hashweave::cuda {
namespace {

constexpr int kWarps = 11;  // three primes each
constexpr int kSteps = kTensorTerms / 32;
constexpr int kBlockRowTiles = 8;  // of 16 rows
constexpr int kLeftWarps = 8;

/// One prime's residues of 16 rows by 128 terms. Fragment rows g and g + 8 are rows 2g and 2g + 1.
struct LeftTile {
  uint4 fragments[kSteps][2][32];  // [32 terms][low or high byte][lane]
};

template <int Tiles>
struct Shared {
  // As an operand, a tile of 8 columns is [32 terms][column][8 terms], each a low and a high fragment; as a result,
  // [16 rows][lane][4] residues. The padding puts 8 primes in different banks.
  uint4 slabs[kPrimes][Tiles * 128 + 1];
  uint4 exchange[kWarps][128];
};

struct Multiplication {
  ScaledModulus modulus;
  const ResidueTables* tables;
  const LeftTile* left;  // [matrix][16 rows][prime]
  std::size_t left_pitch;
  View right, out;
  unsigned row_blocks, column_blocks;
  bool accumulate;
};

// Groups of 32 terms that the operands lack are left out of every phase.
__host__ __device__ int steps_for(std::size_t terms) { return static_cast<int>((terms + 31) / 32); }

// Leaves under (1 + value / 2^32) times the prime.
__device__ Word barrett_step(Word value, const ResidueTables::Prime& prime) {
  return value - __umulhi(value, prime.reciprocal) * prime.value;
}

/// 8 terms of 8 lines: the columns of a right operand, or the rows of a left one.
struct Patch {
  const Word* start;
  std::size_t term_pitch, line_pitch;
  int terms, lines, words;

  [[nodiscard]] __device__ Word word(int term, int line, int index) const {
    return term < terms && line < lines && index < words ? start[term * term_pitch + line * line_pitch + index] : 0;
  }
};

// Calls emit(prime, bytes) in the lanes that have a prime, where bytes[e][h] holds the low and the high bytes of the
// residues of terms 4h to 4h + 3 in line 2t + e.
template <class Emit>
__device__ void convert(const Patch& patch, const ResidueTables& tables, const ResidueTables::Conversion& conversion,
                        const Emit& emit) {
  const int lane = threadIdx.x % 32;
  const int g = lane / 4;
  const int t = lane % 4;
  uint2 symbols[8];
  uint2 tops[8];
#pragma unroll
  for (int term = 0; term < 8; ++term) {
    symbols[term] = {patch.word(term, g, t), patch.word(term, g, t + 4)};
    tops[term] = {patch.word(term, 2 * t, 8), patch.word(term, 2 * t + 1, 8)};
  }
#pragma unroll
  for (int tile = 0; tile < kPrimeTiles; ++tile) {
    const int index = 8 * tile + prime_of_row(g);
    const ResidueTables::Prime prime = tables.primes[index];
    const Word top_weight = conversion.top[index];
    const uint4 weights = *reinterpret_cast<const uint4*>(conversion.fragments[tile][lane]);
    uint2 bytes[2][2];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      Word residues[2][4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        // 32 bytes and a bit, times weights under 58,000: under 2^29.
        const int term = 4 * half + i;
        Word sums[4] = {tops[term].x * top_weight, tops[term].y * top_weight, 0, 0};
        mma(sums, weights, symbols[term].x, symbols[term].y);
        residues[0][i] = barrett_step(sums[0] + (sums[2] << 8), prime);
        residues[1][i] = barrett_step(sums[1] + (sums[3] << 8), prime);
      }
      bytes[0][half] = byte_planes<0>(residues[0]);
      bytes[1][half] = byte_planes<0>(residues[1]);
    }
    if (index < kPrimes) emit(index, bytes);
  }
}

// A block takes 16 rows by 32 terms.
__global__ void __launch_bounds__(kLeftWarps * 32)
    left_residues_kernel(const ResidueTables* __restrict__ tables, View left, unsigned row_tiles, LeftTile* out) {
  const int step = blockIdx.x % steps_for(left.columns);
  const std::size_t tile = blockIdx.x / steps_for(left.columns);
  const int half = threadIdx.x / 128;
  const int octet = threadIdx.x / 32 % 4;
  const std::size_t row = tile % row_tiles * 16 + 8 * half;
  const int term = 32 * step + 8 * octet;
  const Patch patch{left.at(tile / row_tiles, row, term), static_cast<std::size_t>(left.words), left.row_pitch,
                    clamped_count(term, left.columns, 8), clamped_count(row, left.rows, 8),     left.words};
  const int target_lane = (4 * half + threadIdx.x % 4) * 4 + octet;
  convert(patch, *tables, tables->left, [&](int prime, const uint2(&bytes)[2][2]) {
    auto& fragments = out[tile * kPrimes + prime].fragments[step];
    fragments[0][target_lane] = {bytes[0][0].x, bytes[1][0].x, bytes[0][1].x, bytes[1][1].x};
    fragments[1][target_lane] = {bytes[0][0].y, bytes[1][0].y, bytes[0][1].y, bytes[1][1].y};
  });
}

// Where a column's 8 terms lie among their 32. The swizzle frees both the stores and the loads of bank conflicts.
__device__ int operand_slot(int column, int octet) { return (4 * column + octet) ^ column / 2; }

template <int Tiles>
__device__ void convert_right(Shared<Tiles>& shared, const Multiplication& job, std::size_t matrix,
                              std::size_t first_column) {
  const View& right = job.right;
#pragma unroll 1
  for (int unit = threadIdx.x / 32; unit < 4 * steps_for(right.rows) * Tiles; unit += kWarps) {
    const int octet = unit / Tiles;
    const int tile = unit % Tiles;
    const std::size_t column = first_column + tile * kTileColumns;
    const Patch patch{right.at(matrix, 8 * octet, column),     right.row_pitch,
                      static_cast<std::size_t>(right.words),   clamped_count(8 * octet, right.rows, 8),
                      clamped_count(column, right.columns, 8), right.words};
    convert(patch, *job.tables, job.tables->right, [&](int prime, const uint2(&bytes)[2][2]) {
#pragma unroll
      for (int e = 0; e < 2; ++e) {
        const int slot = 128 * tile + octet / 4 * 32 + operand_slot(threadIdx.x % 4 * 2 + e, octet % 4);
        shared.slabs[prime][slot] = {bytes[e][0].x, bytes[e][1].x, bytes[e][0].y, bytes[e][1].y};
      }
    });
  }
}

// (low + 2^8 middle + 2^16 high) / 2^16 mod the prime, and under 1.01 times it.
__device__ Word join_bytes(Word low, Word middle, Word high, const ResidueTables::Prime& prime) {
  // 128 x 255^2 x 513 is 0.6% short of 2^32, which is what limits a launch to 128 terms.
  const Word lower = low + (middle << 8);
  return barrett_step((lower >> 16) + prime.value - __umulhi(lower * prime.inverse, prime.value) + high, prime);
}

template <int Tiles, int Steps>
__device__ void multiply_slab(uint4* slab, const LeftTile* left, int row_tiles, const ResidueTables::Prime prime) {
  const int lane = threadIdx.x % 32;
  uint4 right[Tiles][Steps];
#pragma unroll
  for (int i = 0; i < Tiles * Steps; ++i)
    right[i / Steps][i % Steps] = slab[128 * (i / Steps) + 32 * (i % Steps) + operand_slot(lane / 4, lane % 4)];
  uint4 rows[Steps][2];
#pragma unroll
  for (int i = 0; i < 2 * Steps; ++i) rows[i / 2][i % 2] = __ldg(&left->fragments[i / 2][i % 2][lane]);
  __syncwarp();
#pragma unroll 1
  for (int row_tile = 0; row_tile < row_tiles; ++row_tile) {
    // Each fragment is replaced by the next tile's as soon as it has been used.
    if (row_tile + 1 < row_tiles) left += kPrimes;
    Word sums[Tiles][3][4] = {};
#pragma unroll
    for (int step = 0; step < Steps; ++step) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
#pragma unroll
        for (int tile = 0; tile < Tiles; ++tile) {
          mma(sums[tile][half], rows[step][half], right[tile][step].x, right[tile][step].y);
          mma(sums[tile][half + 1], rows[step][half], right[tile][step].z, right[tile][step].w);
        }
        if (row_tile + 1 < row_tiles) rows[step][half] = __ldg(&left->fragments[step][half][lane]);
      }
    }
#pragma unroll
    for (int tile = 0; tile < Tiles; ++tile) {
      Word residues[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) residues[i] = join_bytes(sums[tile][0][i], sums[tile][1][i], sums[tile][2][i], prime);
      reinterpret_cast<uint2*>(slab + 128 * tile)[32 * row_tile + lane] = {
          __byte_perm(residues[0], residues[1], 0x5410), __byte_perm(residues[2], residues[3], 0x5410)};
    }
  }
}

// Where the part that lane group t has of a symbol waits for the lane that finishes the symbol.
__device__ int exchange_slot(int symbol, int t) { return 4 * symbol + (t ^ symbol / 4 % 4); }

// Recombines 32 symbols, whose residues start at `address` in the first slab. Each lane leaves, for each of four
// symbols, two words of the sum, their overflow, and its pair of columns of the fifth tile.
template <int SlabBytes>
__device__ void recombine(uint4* exchange, unsigned address, const Word (&table)[5][5]) {
  const int lane = threadIdx.x % 32;
  const uint4 last_prime = load_transposed_matrices(address + (kPrimes - 1) * SlabBytes + lane / 8 * 16);
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const unsigned rows = address + (lane / 16 * 8 + lane % 8) * SlabBytes + 32 * half + lane / 8 % 2 * 16;
    const uint4 first_primes = load_transposed_matrices(rows);
    const uint4 second_primes = load_transposed_matrices(rows + 16 * SlabBytes);
    Word pairs[2][5];
#pragma unroll
    for (int tile = 0; tile < 5; ++tile) {
      // 66 byte products: under 2^23, so two columns together fit a word.
      Word sums[4] = {};
      mma(sums, first_primes, table[tile][0], table[tile][1]);
      mma(sums, second_primes, table[tile][2], table[tile][3]);
      mma(sums, half == 0 ? last_prime.x : last_prime.z, half == 0 ? last_prime.y : last_prime.w, table[tile][4]);
      pairs[0][tile] = sums[0] + (sums[1] << 8);
      pairs[1][tile] = sums[2] + (sums[3] << 8);
    }
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const std::uint64_t low = pairs[i][0] + (std::uint64_t{pairs[i][1]} << 16);
      const std::uint64_t high = (low >> 32) + pairs[i][2] + (std::uint64_t{pairs[i][3]} << 16);
      exchange[exchange_slot(16 * half + 8 * i + lane / 4, lane % 4)] = {
          static_cast<Word>(low), static_cast<Word>(high), static_cast<Word>(high >> 32), pairs[i][4]};
    }
  }
}

// The sum for row lane / 8, column lane % 8 of the four rows in `exchange`: under 2^15 times the scaled modulus.
__device__ void collect(Sum& sum, const uint4* exchange, const Word (&correction)[kSymbolWords]) {
  const int row = threadIdx.x % 32 / 8;
  const int column = threadIdx.x % 8;
  const int symbol = row / 2 * 16 + column / 2 * 4 + row % 2 * 2 + column % 2;
  uint4 parts[4];
#pragma unroll
  for (int t = 0; t < 4; ++t) parts[t] = exchange[exchange_slot(symbol, t)];
  sum[0] = parts[0].x;
  sum[1] = parts[0].y;
  device::CarryChain chain;
#pragma unroll
  for (int t = 1; t < 4; ++t) {
    sum[2 * t] = chain.add(parts[t].x, parts[t - 1].z);
    sum[2 * t + 1] = chain.add(parts[t].y, 0);
  }
  sum[8] = chain.add(parts[3].z, parts[3].w);
  sum[9] = 0;
  // The sum of residue / prime is an integer plus under a half, and its estimate is at most 0.002 too low.
  const Word wraps = (parts[0].w + (1U << (kEstimateBits - 2))) >> kEstimateBits;
  add_multiple<0, kSymbolWords>(sum, correction, wraps);
}

template <int Tiles>
__device__ void store_results(Shared<Tiles>& shared, const Multiplication& job, std::size_t matrix,
                              std::size_t first_row, std::size_t first_column) {
  const int lane = threadIdx.x % 32;
  Word table[5][5];
#pragma unroll
  for (int i = 0; i < 25; ++i) table[i / 5][i % 5] = job.tables->recombination[i / 5][i % 5][lane];
  Word correction[kSymbolWords];
#pragma unroll
  for (int i = 0; i < kSymbolWords; ++i) correction[i] = job.tables->correction[i];
  uint4* const exchange = shared.exchange[threadIdx.x / 32];
  Word* const staged = reinterpret_cast<Word*>(exchange);
  const int row_quads = (clamped_count(first_row, job.out.rows, 16 * kBlockRowTiles) + 3) / 4;
#pragma unroll 1
  for (int unit = threadIdx.x / 32; unit < row_quads * Tiles; unit += kWarps) {
    const std::size_t row = first_row + unit / Tiles * 4 + lane / 8;
    const std::size_t column = first_column + unit % Tiles * kTileColumns;
    if (column >= job.out.columns) continue;
    recombine<sizeof shared.slabs[0]>(exchange, shared_address(&shared.slabs[0][unit % Tiles * 128 + unit / Tiles * 4]),
                                      table);
    __syncwarp();
    Sum sum;
    collect(sum, exchange, correction);
    if (job.accumulate) add_stored(sum, job.modulus, job.out, matrix, row, column + lane % 8);
    __syncwarp();
    reduce_to(staged + lane * kSymbolWords, sum, job.modulus);
    __syncwarp();
    store_tile_row(staged + lane / 8 * kTileColumns * kSymbolWords, job.modulus, job.out, matrix, row, column);
    __syncwarp();
  }
}

// A matrix's blocks are adjacent in the grid, so that they find its left residues in L2.
template <int Tiles>
__global__ void __launch_bounds__(kWarps * 32, 1) residue_product_kernel(const __grid_constant__ Multiplication job) {
  extern __shared__ __align__(16) Word memory[];
  auto& shared = *reinterpret_cast<Shared<Tiles>*>(memory);
  const std::size_t matrix = blockIdx.x / job.column_blocks / job.row_blocks;
  const std::size_t first_row_tile = std::size_t{blockIdx.x} / job.column_blocks % job.row_blocks * kBlockRowTiles;
  const std::size_t first_column = std::size_t{blockIdx.x} % job.column_blocks * Tiles * kTileColumns;
  const int row_tiles = clamped_count(first_row_tile, (job.out.rows + 15) / 16, kBlockRowTiles);

  convert_right(shared, job, matrix, first_column);
  __syncthreads();
#pragma unroll 1
  for (int prime = threadIdx.x / 32; prime < kPrimes; prime += kWarps) {
    const LeftTile* const left = job.left + matrix * job.left_pitch + first_row_tile * kPrimes + prime;
    const int steps = steps_for(job.right.rows);
    if (steps == 1) multiply_slab<Tiles, 1>(shared.slabs[prime], left, row_tiles, job.tables->primes[prime]);
    if (steps == 2) multiply_slab<Tiles, 2>(shared.slabs[prime], left, row_tiles, job.tables->primes[prime]);
    if (steps == 3) multiply_slab<Tiles, 3>(shared.slabs[prime], left, row_tiles, job.tables->primes[prime]);
    if (steps == 4) multiply_slab<Tiles, 4>(shared.slabs[prime], left, row_tiles, job.tables->primes[prime]);
  }
  __syncthreads();
  store_results(shared, job, matrix, 16 * first_row_tile, first_column);
}

// The widest block that fits the card and has columns to fill it wins.
template <int Tiles>
void launch_widest(Lane& lane, Multiplication job, std::size_t count) {
  job.column_blocks = divide_up(job.out.columns, Tiles * kTileColumns);
  const std::size_t blocks = count * job.row_blocks * job.column_blocks;
  if constexpr (Tiles > 1) {
    const bool fits = sizeof(Shared<Tiles>) <= lane.card().properties().sharedMemPerBlockOptin;
    const bool filled = job.out.columns > (Tiles - 1) * kTileColumns && 2 * blocks > lane.card().multiprocessors();
    if (!fits || !filled || Tiles > tuning.residue_tiles) return launch_widest<Tiles - 1>(lane, job, count);
  }
  lane.launch(residue_product_kernel<Tiles>, blocks, kWarps * 32, sizeof(Shared<Tiles>), job);
}

}  // namespace

std::size_t residue_scratch_bytes(const Matrices& left) {
  return (left.matrix_pitch == 0 ? 1 : left.count) * divide_up(left.rows, 16) * kPrimes * sizeof(LeftTile);
}

void residue_product(Lane& lane, const Natural& modulus, const Word* tables, const Product& product) {
  require_known_answer(lane, Family::kResidueProduct);
  const Matrices& left = product.left;
  const auto* const constants = reinterpret_cast<const ResidueTables*>(tables);
  const std::size_t row_tiles = divide_up(left.rows, 16);
  const std::size_t scratch_bytes = residue_scratch_bytes(left);
  const std::shared_ptr<Word> scratch = lane.allocate(scratch_bytes / sizeof(Word));
  auto* const residues = reinterpret_cast<LeftTile*>(scratch.get());
  lane.launch(left_residues_kernel, scratch_bytes / (kPrimes * sizeof(LeftTile)) * steps_for(left.columns),
              kLeftWarps * 32, 0, constants, View(left), row_tiles, residues);
  launch_widest<3>(lane,
                   {ScaledModulus(modulus), constants, residues, left.matrix_pitch == 0 ? 0 : row_tiles * kPrimes,
                    View(product.right), View(product.out), static_cast<unsigned>(divide_up(row_tiles, kBlockRowTiles)),
                    0, product.accumulate},
                   product.out.count);
}

}  // namespace hashweave::cuda
