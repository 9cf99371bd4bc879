#include "base/threads.hpp"
#include "cpu/operations.hpp"
#include "cpu/rounding.hpp"
#include "cpu/support.hpp"

namespace hashweave::cpu {
namespace {

constexpr std::size_t kNanosecondsPerTask = 100'000;

class Engine final : public ChainEngine {
 public:
  Engine(const Kernels& kernels, const Natural& modulus, Reduction reduction)
      : kernels_(kernels), words_(words_for(modulus.bits())) {
    const bool barrett = reduction == Reduction::kBarrett || modulus.words()[0] % 2 == 0;
    const unsigned bits = kernels.power_bits;
    const unsigned limbs = round_up(divide_up(modulus.bits() + (barrett ? 5 : 2), bits), kernels.limb_step);
    const mpz_class n = to_mpz(modulus);
    const mpz_class radix = power_of_two(std::size_t{limbs} * bits);
    negated_ = to_limbs(radix - n, bits, limbs);
    factor_ = to_limbs(barrett ? mpz_class((radix << (modulus.bits() - 2)) / n) : n, bits, limbs);
    constants_ = chain_constants(modulus, barrett ? 0 : limbs * bits, words_);
    if (!barrett) {
      const mpz_class step_radix = power_of_two(std::size_t{kernels.limb_step} * bits);
      negated_inverse_ = to_limbs(modular_inverse(radix - n, step_radix), bits, kernels.limb_step);
    }
    modulus_ = {limbs, modulus.bits(), negated_.data(), barrett, factor_.data(), negated_inverse_.data()};
  }

  [[nodiscard]] unsigned words() const override { return words_; }
  [[nodiscard]] std::size_t width() const override { return available_threads() * kernels_.lanes; }
  [[nodiscard]] const Word* constants() const override { return constants_.data(); }

  std::shared_ptr<Word> allocate(std::size_t numbers) override { return allocate_words(numbers * words_); }

  void run(const chains::Pairs& program) override { run_all(program); }
  void run(const chains::BitColumns& program) override { run_all(program); }
  void run(const chains::Horner& program) override { run_all(program); }
  void pause() override { check_interrupt(); }

 private:
  template <class Program>
  void run_all(const Program& program) const {
    const std::size_t lanes = kernels_.lanes;
    const std::size_t vector_nanoseconds = (program.steps + 1) * (modulus_.limbs * modulus_.limbs / 2 + 50);
    const std::size_t task_items = divide_up(kNanosecondsPerTask, vector_nanoseconds) * lanes;
    parallel_for(divide_up(program.items, task_items), task_items / lanes * vector_nanoseconds, [&](std::size_t task) {
      const std::shared_ptr<void> scratch = make_scratch(kernels_.chain_scratch(modulus_));
      const Rounding rounding(FE_TOWARDZERO);
      kernels_.chain_prepare(modulus_, scratch.get());
      const std::size_t end = std::min(program.items, (task + 1) * task_items);
      for (std::size_t first = task * task_items; first < end; first += lanes) {
        run_lanes(program, first, std::min(lanes, end - first), scratch.get());
      }
    });
  }

  // Spare lanes repeat the first item.
  template <class Program>
  void run_lanes(const Program& program, std::size_t first, unsigned count, void* scratch) const {
    std::array<typename Program::Cursor, kMaxLanes> cursors{};
    std::array<const Word*, kMaxLanes> current{};
    std::array<const Word*, kMaxLanes> upcoming{};
    // Multipliers are found one step ahead, so that they arrive from memory during the product before theirs.
    const auto look_ahead = [&] {
      for (unsigned lane = 0; lane < count; ++lane) {
        upcoming[lane] = program.next(cursors[lane]);
        if (upcoming[lane] == nullptr) continue;
        for (unsigned word = 0; word < words_; word += 16) __builtin_prefetch(upcoming[lane] + word, 0, 2);
      }
      std::fill(upcoming.begin() + count, upcoming.end(), upcoming[0]);
    };

    for (unsigned lane = 0; lane < count; ++lane) {
      cursors[lane] = program.start(first + lane);
      current[lane] = program.first(cursors[lane]);
    }
    std::fill(current.begin() + count, current.end(), current[0]);
    if (program.steps > 0) look_ahead();
    kernels_.chain_load(modulus_, scratch, current.data(), program.first_words);
    for (unsigned step = 1; step <= program.steps; ++step) {
      current = upcoming;
      if (step < program.steps) look_ahead();
      kernels_.chain_multiply(modulus_, scratch, current.data(), words_);
    }
    std::array<Word*, kMaxLanes> targets{};
    for (unsigned lane = 0; lane < count; ++lane) targets[lane] = program.target.at(first + lane);
    kernels_.chain_store(modulus_, scratch, targets.data(), program.target_words, count);
  }

  const Kernels& kernels_;
  unsigned words_;
  std::vector<std::uint64_t> negated_, factor_, negated_inverse_;
  std::vector<Word> constants_;
  ChainModulus modulus_{};
};

}  // namespace

std::unique_ptr<ChainEngine> make_engine(const Kernels& kernels, const Natural& modulus, Reduction reduction) {
  return std::make_unique<Engine>(kernels, modulus, reduction);
}

}  // namespace hashweave::cpu
