// Chains of Montgomery products, one to a team of lanes: tables, hashes and powers (see compute/chains.hpp).
#include "cuda/kernels.hpp"
#include "cuda/rings.cuh"

namespace hashweave::cuda {
namespace {

constexpr unsigned kThreads = 128;
// Three warps for each of a multiprocessor's four schedulers keep the multiply unit busy.
constexpr std::size_t kThreadsToFillAMultiprocessor = 384;

// Told that it may use all the registers of so many blocks, ptxas adds fewer moves on the multiply unit.
template <class Ring, class Program>
constexpr int kResidentBlocks = std::is_same_v<Program, chains::Horner> && Ring::Value::kLimbs >= 24 ? 2 : 3;

template <class Ring, class Program>
__global__ void __launch_bounds__(kThreads, kResidentBlocks<Ring, Program>)
    chain_kernel(const __grid_constant__ typename Ring::Modulus modulus, const __grid_constant__ Program program) {
  using Value = typename Ring::Value;
  constexpr unsigned kTeams = kThreads / kLanesOf<Ring>;
  const unsigned team = threadIdx.x / kLanesOf<Ring>;
  const std::size_t wanted = std::size_t{blockIdx.x} * kTeams + team;
  const std::size_t warp_first = wanted - team % (32 / kLanesOf<Ring>);
  if (warp_first >= program.items) return;
  const std::size_t item = wanted < program.items ? wanted : program.items - 1;

  const Ring ring(modulus);
  auto cursor = program.start(item);
  Value value = Value::load(program.first(cursor), program.first_words);
#pragma unroll 1
  for (unsigned step = 0; step < program.steps; ++step) {
    const Word* multiplier = program.next(cursor);
    if constexpr (std::is_same_v<Program, chains::Horner>) {
      if (multiplier == nullptr) {
        value = ring.square(value);
        continue;
      }
    }
    value = ring.multiply(value, multiplier);
  }
  value = ring.reduce(value);
  if (item == wanted) value.store(program.target.at(item), program.target_words);
}

template <class Width>
class Engine final : public ChainEngine {
 public:
  Engine(Lane& lane, const Natural& modulus)
      : lane_(lane),
        modulus_(Width::modulus(modulus)),
        constants_(lane.input<Word>(chain_constants(modulus, Width::kRadixBits, Width::kWords))) {}

  [[nodiscard]] unsigned words() const override { return Width::kWords; }
  [[nodiscard]] std::size_t width() const override {
    return lane_.card().multiprocessors() * kThreadsToFillAMultiprocessor / kLanesOf<typename Width::Dense>;
  }
  [[nodiscard]] const Word* constants() const override { return constants_; }

  std::shared_ptr<Word> allocate(std::size_t numbers) override { return lane_.allocate(numbers * words()); }

  void run(const chains::Pairs& program) override { launch<typename Width::Dense>(program); }
  void run(const chains::BitColumns& program) override { launch<typename Width::Dense>(program); }
  void run(const chains::Horner& program) override {
    if (100 * program.items >= tuning.spread_below_percent * width()) return launch<typename Width::Dense>(program);
    launch<typename Width::Spread>(program);
  }
  void pause() override { lane_.pause(); }

 private:
  template <class Ring, class Program>
  void launch(const Program& program) {
    lane_.launch(chain_kernel<Ring, Program>, divide_up(program.items * kLanesOf<Ring>, kThreads), kThreads, 0,
                 modulus_, program);
  }

  Lane& lane_;
  typename Width::Dense::Modulus modulus_;
  const Word* constants_;
};

}  // namespace

unsigned engine_words(const GroupLaw& law) {
  return law.match(
      [](const Natural& modulus) -> unsigned {
        return with_width(modulus, []<class Width>(Width) { return Width::kWords; });
      },
      [] { return edwards::kPointWords; });
}

std::unique_ptr<ChainEngine> make_engine(Lane& lane, const GroupLaw& law) {
  require_known_answer(lane, Family::kChains, &law);
  const Natural* const modulus = law.modulus();
  if (modulus == nullptr) return make_curve_engine(lane);
  return with_width(*modulus, [&]<class Width>(Width) -> std::unique_ptr<ChainEngine> {
    return std::make_unique<Engine<Width>>(lane, *modulus);
  });
}

}  // namespace hashweave::cuda
