#pragma once

#include "base/matrices.hpp"

namespace hashweave::cuda {

/// A Matrices view as a kernel parameter.
struct View {
  explicit View(const Matrices& view)
      : data(view.data),
        row_pitch(view.row_pitch),
        matrix_pitch(view.matrix_pitch),
        rows(view.rows),
        columns(view.columns),
        words(static_cast<int>(view.words)) {}

  [[nodiscard]] __device__ Word* at(std::size_t matrix, std::size_t row, std::size_t column) const {
    return data + matrix * matrix_pitch + row * row_pitch + column * words;
  }

  Word* data;
  std::size_t row_pitch, matrix_pitch, rows, columns;
  int words;
};

__device__ inline std::size_t thread_index() { return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

/// How many of the `limit` things from `first` on lie before `end`.
__device__ inline int clamped_count(std::size_t first, std::size_t end, int limit) {
  return first >= end ? 0 : static_cast<int>(end - first < static_cast<std::size_t>(limit) ? end - first : limit);
}

}  // namespace hashweave::cuda
