// Plain products and quotients, a number to a thread.
#include "cuda/kernels.hpp"
#include "cuda/view.cuh"
#include "hashweave/device/integer.hpp"

namespace hashweave::cuda {
namespace {

constexpr unsigned kThreads = 64;

__global__ void multiply_kernel(View a, View b, View out, std::size_t count) {
  const std::size_t i = thread_index();
  if (i < count) device::multiply_words(a.at(i, 0, 0), a.words, b.at(i, 0, 0), b.words, out.at(i, 0, 0));
}

__global__ void divide_kernel(View numbers, View divisors, View quotients, std::size_t count) {
  const std::size_t i = thread_index();
  if (i >= count) return;
  const Word* const divisor = divisors.at(i, 0, 0);
  device::divide_words(numbers.at(i, 0, 0), numbers.words, divisor, device::significant_words(divisor, divisors.words),
                       quotients.at(i, 0, 0));
}

}  // namespace

void multiply_integers(Lane& lane, const Matrices& a, const Matrices& b, const Matrices& out) {
  require_known_answer(lane, Family::kIntegers);
  lane.launch(multiply_kernel, divide_up(out.count, kThreads), kThreads, 0, View(a), View(b), View(out), out.count);
}

void divide_integers(Lane& lane, const Matrices& numbers, const Matrices& divisors, const Matrices& quotients) {
  require_known_answer(lane, Family::kIntegers);
  lane.launch(divide_kernel, divide_up(numbers.count, kThreads), kThreads, 0, View(numbers), View(divisors),
              View(quotients), numbers.count);
}

}  // namespace hashweave::cuda
