// Chains of additions on ristretto255, one to a thread (see compute/chains.hpp).
#include "cuda/curve_field.cuh"
#include "cuda/kernels.hpp"
#include "cuda/view.cuh"

namespace hashweave::cuda {
namespace {

using edwards::kElementWords;
using edwards::kPointWords;
using Point = edwards::Point<Residue>;

constexpr unsigned kThreads = 128;
constexpr unsigned kResidentBlocks = 4;
// An inversion costs as much as 38 points that share it.
constexpr std::size_t kMaxPointsPerInversion = 64;

struct alignas(16) Coordinate {
  Residue value;
};

__device__ Residue load(const Word* point, unsigned place) {
  const Coordinate whole = reinterpret_cast<const Coordinate*>(point)[place];
  return whole.value;
}

__device__ void store(Word* point, unsigned place, const Residue& value) {
  reinterpret_cast<Coordinate*>(point)[place] = {value};
}

__device__ edwards::Affine<Residue> load_affine(const Word* at) { return {load(at, 0), load(at, 1), load(at, 2)}; }
__device__ Point load_point(const Word* at) { return {load(at, 0), load(at, 1), load(at, 2), load(at, 3)}; }

// An encoding lies in the caller's memory, which need not be aligned.
__device__ Point load_encoding(const Word* at) {
  Residue encoding;
#pragma unroll
  for (unsigned i = 0; i < kElementWords; ++i) encoding.limb[i] = at[i];
  return edwards::decode(encoding);
}

__device__ void store_encoding(Word* at, const Point& value) {
  const Residue encoding = encode(value).canonical();
#pragma unroll
  for (unsigned i = 0; i < kElementWords; ++i) at[i] = encoding.limb[i];
}

template <class Program>
constexpr bool kIsHorner = std::is_same_v<Program, chains::Horner>;

template <class Program>
__global__ void __launch_bounds__(kThreads, kIsHorner<Program> ? 2 : kResidentBlocks)
    curve_kernel(const __grid_constant__ Program program) {
  constexpr bool kAffine = std::is_same_v<Program, chains::BitColumns>;
  const std::size_t item = thread_index();
  if (item >= program.items) return;
  auto cursor = program.start(item);
  const Word* const first = program.first(cursor);
  Point value;
  if constexpr (kAffine) {
    value = to_point(load_affine(first));
  } else {
    value = kIsHorner<Program> || program.first_words == kPointWords ? load_point(first) : load_encoding(first);
  }
#pragma unroll 1
  for (unsigned step = 0; step < program.steps; ++step) {
    const Word* const multiplier = program.next(cursor);
    if constexpr (kAffine) {
      value = add(value, load_affine(multiplier));
    } else {
      value = kIsHorner<Program> && multiplier == nullptr ? twice(value) : add(value, load_point(multiplier));
    }
  }
  Word* const target = program.target.at(item);
  if (kIsHorner<Program> && program.target_words != kPointWords) return store_encoding(target, value);
  store(target, 0, value.x);
  store(target, 1, value.y);
  store(target, 2, value.z);
  store(target, 3, value.t);
}

struct Interleaved {
  Word* first;
  std::size_t pitch;

  [[nodiscard]] __device__ Residue load(unsigned index, unsigned place) const {
    return cuda::load(first + index * pitch, place);
  }
  __device__ void store(unsigned index, unsigned place, const Residue& value) const {
    cuda::store(first + index * pitch, place, value);
  }
};

__global__ void __launch_bounds__(kThreads) affine_kernel(Word* points, std::size_t count, std::size_t threads) {
  const std::size_t thread = thread_index();
  if (thread >= threads) return;
  edwards::make_affine<Residue>(Interleaved{points + thread * kPointWords, threads * kPointWords},
                                static_cast<unsigned>((count - thread - 1) / threads + 1));
}

class Engine final : public ChainEngine {
 public:
  explicit Engine(Lane& lane) : lane_(lane), constants_(lane.input<Word>(curve_constants())) {}

  [[nodiscard]] unsigned words() const override { return kPointWords; }
  [[nodiscard]] std::size_t width() const override {
    return lane_.card().multiprocessors() * kThreads * kResidentBlocks;
  }
  [[nodiscard]] const Word* constants() const override { return constants_; }
  std::shared_ptr<Word> allocate(std::size_t numbers) override { return lane_.allocate(numbers * kPointWords); }

  void run(const chains::Pairs& program) override { launch(program); }
  void run(const chains::BitColumns& program) override { launch(program); }
  void run(const chains::Horner& program) override { launch(program); }
  void pause() override { lane_.pause(); }

  void seal(Word* entries, std::size_t count) override {
    const std::size_t threads = divide_up(count, std::clamp<std::size_t>(count / width(), 8, kMaxPointsPerInversion));
    lane_.launch(affine_kernel, divide_up(threads, kThreads), kThreads, 0, entries, count, threads);
  }

 private:
  template <class Program>
  void launch(const Program& program) {
    lane_.launch(curve_kernel<Program>, divide_up(program.items, kThreads), kThreads, 0, program);
  }

  Lane& lane_;
  const Word* constants_;
};

}  // namespace

std::unique_ptr<ChainEngine> make_curve_engine(Lane& lane) { return std::make_unique<Engine>(lane); }

}  // namespace hashweave::cuda
