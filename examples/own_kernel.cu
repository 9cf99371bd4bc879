// A kernel of your own on hashweave's arithmetic, sharing your memory and your stream with the library.
// It evaluates x^3 - x + c modulo 2^521 - 1, and the library then checks the result.
#include <iostream>

#include <hashweave/device/residue.hpp>
#include <hashweave/hashweave.hpp>

namespace hw = hashweave;

// Two lanes of 10 words hold up to 640 bits.
constexpr unsigned kLanes = 2;
using Ring = hw::device::Ring<hw::device::WarpTeam<kLanes>, 10>;

__global__ void cubic(const __grid_constant__ Ring::Modulus modulus, const hw::Word* xs, const hw::Word* c,
                      hw::Word* ys, std::size_t count) {
  // Every lane of a warp must reach each operation, so a spare team repeats the last element and stores nothing.
  const std::size_t team = (std::size_t{blockIdx.x} * blockDim.x + threadIdx.x) / kLanes;
  const std::size_t offset = (team < count ? team : count - 1) * modulus.words;
  const Ring ring(modulus);
  const auto x = ring.load(xs + offset);
  ring.store(ys + offset, x.square() * x - x + ring.load(c), team < count);
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

int main() try {
  constexpr std::size_t kCount = 1000;
  constexpr unsigned kThreads = 128;
  const hw::GF field(hw::Natural::parse("0x1" + std::string(130, 'f')), "cuda:0");
  const hw::Array xs = field.random({kCount});
  const hw::Array c = field.random({});

  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  const std::size_t bytes = kCount * field.element_words() * sizeof(hw::Word);
  hw::Word* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  check(cudaMemsetAsync(memory, 0, bytes, stream));
  const hw::Array ys =
      field.view(memory, {kCount}, {.stream = stream, .owner = std::shared_ptr<void>(memory, cudaFree)});

  const auto modulus = Ring::Modulus::from_words(field.order().words().data(), field.element_words());
  cubic<<<(kCount * kLanes + kThreads - 1) / kThreads, kThreads, 0, stream>>>(modulus, xs.share(stream),
                                                                              c.share(stream), memory, kCount);
  check(cudaGetLastError());

  // The library waits for the stream before it reads ys.
  const bool agree = ys.to("cpu") == hw::pow(xs, 3) - xs + c;
  std::cout << (agree ? "the kernel and the library agree" : "the results differ") << '\n';
  return agree ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
