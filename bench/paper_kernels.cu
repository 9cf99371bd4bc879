#include "bench/paper_kernels.hpp"

#include "arrays/array_access.hpp"
#include "bench/workloads.hpp"
#include "cuda/kernels.hpp"
#include "cuda/rings.cuh"
#include "cuda/view.cuh"
#include "hashweave/error.hpp"

namespace hashweave::bench {
namespace {

using Ring = cuda::SoloRing<10>;
constexpr unsigned kThreads = 128;

__global__ void __launch_bounds__(kThreads)
    plain_product_kernel(const __grid_constant__ cuda::PlainModulus<Ring> modulus, cuda::View left, cuda::View right,
                         cuda::View out, std::size_t count) {
  const std::size_t index = cuda::thread_index();
  if (index >= count) return;
  const std::size_t matrix = index / out.columns / out.rows;
  const std::size_t row = index / out.columns % out.rows;
  const std::size_t column = index % out.columns;
  const Ring ring(modulus.modulus);
  Ring::Value sum{};
  for (std::size_t term = 0; term < left.columns; ++term) {
    alignas(16) Word factor[Ring::kWords];
    Ring::Value::load(left.at(matrix, row, term), left.words).store(factor, Ring::kWords);
    sum = ring.add(sum,
                   ring.reduce(ring.multiply(Ring::Value::load(right.at(matrix, term, column), right.words), factor)));
  }
  modulus.restore(ring, sum).store(out.at(matrix, row, column), out.words);
}

void queue_plain_product(cuda::Lane& lane, const Natural& modulus, const cuda::Product& product) {
  if (modulus.words().size() > Ring::kWords) throw InputError("the plain product takes a modulus of at most 320 bits");
  const std::size_t count = product.out.elements();
  lane.launch(plain_product_kernel, divide_up(count, kThreads), kThreads, 0,
              cuda::PlainModulus<Ring>::of<cuda::Width<Ring>>(modulus), cuda::View(product.left),
              cuda::View(product.right), cuda::View(product.out), count);
}

Array run(decltype(queue_plain_product) queue, const Array& left, const Array& right) {
  const auto view = [](const Array& array) {
    return ArrayAccess::view(array, {array.shape()[0], array.shape()[1], array.shape()[2]});
  };
  Array product = ArrayAccess::allocate(left.ring(), {left.shape()[0], left.shape()[1], right.shape()[2]});
  cuda::Job job(cuda::Card::get(ordinal_of(left.device())));
  queue(job.next_lane(), left.ring().modulus(), {view(left), view(right), view(product), false});
  job.finish();
  return product;
}

}  // namespace

Array plain_product(const Array& left, const Array& right) { return run(queue_plain_product, left, right); }

Array tiled_product(const Array& left, const Array& right) { return run(cuda::tiled_product, left, right); }

}  // namespace hashweave::bench
