// Kernels that move or make plain words.
#include <curand_kernel.h>

#include "cuda/kernels.hpp"

namespace hashweave::cuda {
namespace {

constexpr unsigned kThreads = 256;

__device__ std::size_t thread_index() { return std::size_t{blockIdx.x} * kThreads + threadIdx.x; }

__global__ void gather_kernel(const Word* from, const std::uint64_t* positions, Word* to, std::size_t count,
                              unsigned words) {
  const std::size_t i = thread_index();
  if (i < count * words) to[i] = from[positions[i / words] * words + i % words];
}

__global__ void philox_kernel(const std::uint64_t* seeds, Word* out, std::size_t rows, std::size_t columns) {
  const std::size_t counters = (columns + 3) / 4;
  const std::size_t row = thread_index() / counters;
  const std::size_t counter = thread_index() % counters;
  if (row >= rows) return;
  const uint4 block = curand_Philox4x32_10({static_cast<Word>(counter), static_cast<Word>(counter >> 32), 0, 0},
                                           {static_cast<Word>(seeds[row]), static_cast<Word>(seeds[row] >> 32)});
  const Word words[4] = {block.x, block.y, block.z, block.w};
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (4 * counter + i < columns) out[row * columns + 4 * counter + i] = words[i];
  }
}

}  // namespace

void gather(Lane& lane, const Matrices& from, const std::uint64_t* positions, const Matrices& to) {
  lane.launch(gather_kernel, divide_up(to.elements() * to.words, kThreads), kThreads, 0, from.data, positions, to.data,
              to.elements(), to.words);
}

void random_words(Lane& lane, const std::uint64_t* seeds, const Matrices& out) {
  const std::size_t rows = out.count * out.rows;
  lane.launch(philox_kernel, divide_up(rows * divide_up(out.columns, 4), kThreads), kThreads, 0, seeds, out.data, rows,
              out.columns);
}

}  // namespace hashweave::cuda
