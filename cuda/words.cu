// Kernels that move, scan or make plain words.
#include <curand_kernel.h>

#include "cuda/kernels.hpp"
#include "cuda/view.cuh"

namespace hashweave::cuda {
namespace {

constexpr unsigned kThreads = 256;

__global__ void move_kernel(Direction direction, Word* first, const std::int64_t* offsets, Word* dense,
                            std::size_t count, unsigned words) {
  const std::size_t i = thread_index();
  if (i >= count * words) return;
  Word& spread = first[offsets[i / words] + static_cast<std::int64_t>(i % words)];
  if (direction == Direction::kGather) {
    dense[i] = spread;
  } else {
    spread = dense[i];
  }
}

__global__ void strided_copy_kernel(const __grid_constant__ StridedCopy copy) {
  std::size_t run = thread_index() / copy.words;
  if (run >= copy.runs) return;
  auto from = static_cast<std::ptrdiff_t>(thread_index() % copy.words);
  std::ptrdiff_t to = from;
  for (unsigned i = 0; i < copy.axis_count; run /= copy.axes[i++].length) {
    const auto index = static_cast<std::ptrdiff_t>(run % copy.axes[i].length);
    from += index * copy.axes[i].from;
    to += index * copy.axes[i].to;
  }
  copy.to[to] = copy.from[from];
}

// A block takes a row of one matrix.
__global__ void resize_kernel(View from, View to) {
  const std::size_t matrix = blockIdx.x / to.rows;
  const Word* const source = from.at(matrix, blockIdx.x % to.rows, 0);
  Word* const target = to.at(matrix, blockIdx.x % to.rows, 0);
  const unsigned words = to.words;
  for (unsigned i = threadIdx.x; i < to.columns * words; i += kThreads)
    target[i] = i % words < static_cast<unsigned>(from.words) ? source[i / words * from.words + i % words] : 0;
}

__global__ void survey_kernel(View numbers, std::size_t count, const Word* bound, SurveyResult* result) {
  __shared__ unsigned block_bits;
  if (threadIdx.x == 0) block_bits = 0;
  __syncthreads();
  unsigned bits = 0;
  if (const std::size_t i = thread_index(); i < count) {
    const Word* const number = numbers.data + i * numbers.words;
    bool below = false;
    for (int word = 0; word < numbers.words; ++word) {
      if (number[word] != 0) bits = 32 * word + 32 - __clz(static_cast<int>(number[word]));
      if (number[word] != bound[word]) below = number[word] < bound[word];
    }
    if (!below) atomicMin(&result->first_not_below, i);
  }
  for (int distance = 16; distance > 0; distance /= 2) bits = max(bits, __shfl_xor_sync(~0U, bits, distance));
  if (threadIdx.x % 32 == 0) atomicMax(&block_bits, bits);
  __syncthreads();
  if (threadIdx.x == 0) atomicMax(&result->bits, block_bits);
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

// All the kernels are compiled alike, so one stands for the rest.
void load_kernels() {
  cudaFuncAttributes unused{};
  check(cudaFuncGetAttributes(&unused, move_kernel), "loading the kernels");
}

bool has_machine_code_for(int major) {
  return std::ranges::any_of(std::array{__CUDA_ARCH_LIST__}, [&](int compiled) { return compiled / 100 == major; });
}

void move(Lane& lane, Direction direction, Word* first, const std::int64_t* offsets, const Matrices& dense) {
  require_known_answer(lane, Family::kWords);
  lane.launch(move_kernel, divide_up(dense.elements() * dense.words, kThreads), kThreads, 0, direction, first, offsets,
              dense.data, dense.elements(), dense.words);
}

void copy(Lane& lane, const StridedCopy& copy) {
  require_known_answer(lane, Family::kWords);
  lane.launch(strided_copy_kernel, divide_up(copy.runs * copy.words, kThreads), kThreads, 0, copy);
}

void copy_numbers(Lane& lane, const Matrices& from, const Matrices& to) {
  if (from.words == to.words && from.is_dense() && to.is_dense())
    return check(cudaMemcpyAsync(to.data, from.data, to.bytes(), cudaMemcpyDeviceToDevice, lane.stream()), "copying");
  require_known_answer(lane, Family::kWords);
  lane.launch(resize_kernel, to.count * to.rows, kThreads, 0, View(from), View(to));
}

void survey(Lane& lane, const Matrices& numbers, const Word* bound, SurveyResult* result) {
  require_known_answer(lane, Family::kWords);
  lane.launch(survey_kernel, divide_up(numbers.elements(), kThreads), kThreads, 0, View(numbers), numbers.elements(),
              bound, result);
}

void random_words(Lane& lane, const std::uint64_t* seeds, const Matrices& out) {
  require_known_answer(lane, Family::kWords);
  const std::size_t rows = out.count * out.rows;
  lane.launch(philox_kernel, divide_up(rows * divide_up(out.columns, 4), kThreads), kThreads, 0, seeds, out.data, rows,
              out.columns);
}

}  // namespace hashweave::cuda
