// Sums, differences and products, an element to a team. Numbers pass through shared memory, so that global memory is
// read and written in whole sectors whatever their width.
#include "cuda/kernels.hpp"
#include "cuda/rings.cuh"
#include "cuda/view.cuh"

namespace hashweave::cuda {
namespace {

template <class Ring>
__global__ void __launch_bounds__(kStagingThreads<Ring>)
    elementwise_kernel(const __grid_constant__ PlainModulus<Ring> modulus, Operation operation, View a, View b,
                       View out, std::size_t count) {
  using Value = typename Ring::Value;
  constexpr int kWords = Ring::kWords;
  constexpr int kTeams = kStagingThreads<Ring> / kLanesOf<Ring>;
  __shared__ __align__(16) Word staged[2][kTeams][kSharedPitch<Ring>];
  const std::size_t first = std::size_t{blockIdx.x} * kTeams;
  const int present = clamped_count(first, count, kTeams);
  for (int i = threadIdx.x; i < kTeams * kWords; i += kStagingThreads<Ring>) {
    const bool stored = i / kWords < present && i % kWords < out.words;
    staged[0][i / kWords][i % kWords] = stored ? a.at(first + i / kWords, 0, 0)[i % kWords] : 0;
    staged[1][i / kWords][i % kWords] = stored ? b.at(first + i / kWords, 0, 0)[i % kWords] : 0;
  }
  __syncthreads();

  const int team = threadIdx.x / kLanesOf<Ring>;
  const Ring ring(modulus.modulus);
  Value value = Value::load(staged[0][team], kWords);
  if (operation == Operation::kMultiply) {
    value = modulus.restore(ring, ring.multiply(value, staged[1][team]));
  } else {
    const Value other = Value::load(staged[1][team], kWords);
    value = operation == Operation::kAdd ? ring.add(value, other) : ring.subtract(value, other);
  }
  value.store(staged[0][team], kWords);
  __syncthreads();

  for (int i = threadIdx.x; i < present * kWords; i += kStagingThreads<Ring>) {
    if (i % kWords < out.words) out.at(first + i / kWords, 0, 0)[i % kWords] = staged[0][i / kWords][i % kWords];
  }
}

}  // namespace

void elementwise(Lane& lane, Operation operation, const Natural& modulus, const Matrices& a, const Matrices& b,
                 const Matrices& out) {
  require_known_answer(lane, Family::kElementwise, modulus);
  with_width(modulus, [&]<class Width>(Width) {
    using Ring = typename Width::Dense;
    lane.launch(elementwise_kernel<Ring>, divide_up(out.count * kLanesOf<Ring>, kStagingThreads<Ring>),
                kStagingThreads<Ring>, 0, PlainModulus<Ring>::template of<Width>(modulus), operation, View(a), View(b),
                View(out), out.count);
  });
}

}  // namespace hashweave::cuda
