// Chain programs for an odd modulus, one at a time on GMP's assembly, for processors whose vectors do not beat it.
#include <cstring>
#include <utility>

#include "base/gmp.hpp"
#include "base/threads.hpp"
#include "cpu/operations.hpp"

namespace hashweave::cpu {
namespace {

using Limb = mp_limb_t;

constexpr std::size_t kNanosecondsPerScalarTask = 100'000;

class ScalarEngine final : public ChainEngine {
 public:
  explicit ScalarEngine(const Natural& modulus)
      : limbs_(divide_up(modulus.bits(), GMP_LIMB_BITS)),
        modulus_(to_mpz(modulus)),
        negated_inverse_(-modular_inverse(modulus_, power_of_two(GMP_LIMB_BITS)).get_ui()),
        constants_(chain_constants(modulus, limbs_ * GMP_LIMB_BITS, 2 * limbs_)) {}

  // Whole limbs, so that stored numbers are read where they lie.
  [[nodiscard]] unsigned words() const override { return 2 * limbs_; }
  [[nodiscard]] std::size_t width() const override { return available_threads(); }
  [[nodiscard]] const Word* constants() const override { return constants_.data(); }
  std::shared_ptr<Word> allocate(std::size_t numbers) override { return allocate_words(numbers * words()); }

  void run(const chains::Pairs& program) override { run_all(program); }
  void run(const chains::BitColumns& program) override { run_all(program); }
  void run(const chains::Horner& program) override { run_all(program); }
  void pause() override { check_interrupt(); }

 private:
  // Both are below the modulus, and so is the result. A null factor squares. `wide` has twice the limbs.
  void multiply(Limb* value, const Word* factor, Limb* wide) const {
    const Limb* const modulus = mpz_limbs_read(modulus_.get_mpz_t());
    if (factor == nullptr) {
      mpn_sqr(wide, value, limbs_);
    } else {
      mpn_mul_n(wide, value, reinterpret_cast<const Limb*>(factor), limbs_);
    }
    // Each carry waits in the limb that its step has cleared.
    for (mp_size_t i = 0; i < limbs_; ++i)
      wide[i] = mpn_addmul_1(wide + i, modulus, limbs_, wide[i] * negated_inverse_);
    if (mpn_add_n(value, wide + limbs_, wide, limbs_) != 0 || mpn_cmp(value, modulus, limbs_) >= 0)
      mpn_sub_n(value, value, modulus, limbs_);
  }

  template <class Program>
  void run_chain(const Program& program, std::size_t item, Limb* value) const {
    auto cursor = program.start(item);
    std::fill_n(value, limbs_, 0);
    std::memcpy(value, program.first(cursor), program.first_words * sizeof(Word));
    // Multipliers are found one step ahead, so that they arrive from memory during the product before theirs.
    const Word* upcoming = program.steps > 0 ? program.next(cursor) : nullptr;
    for (unsigned step = 1; step <= program.steps; ++step) {
      const Word* const factor = std::exchange(upcoming, step < program.steps ? program.next(cursor) : nullptr);
      for (unsigned word = 0; upcoming != nullptr && word < words(); word += 16)
        __builtin_prefetch(upcoming + word, 0, 2);
      multiply(value, factor, value + limbs_);
    }
    std::memcpy(program.target.at(item), value, program.target_words * sizeof(Word));
  }

  template <class Program>
  void run_all(const Program& program) const {
    const std::size_t nanoseconds = (program.steps + 1) * (limbs_ * limbs_ + 20);
    const std::size_t task_items = divide_up(kNanosecondsPerScalarTask, nanoseconds);
    parallel_for(divide_up(program.items, task_items), task_items * nanoseconds, [&](std::size_t task) {
      std::vector<Limb> scratch(3 * limbs_);
      for (std::size_t item = task * task_items; item < std::min(program.items, (task + 1) * task_items); ++item)
        run_chain(program, item, scratch.data());
    });
  }

  mp_size_t limbs_;
  mpz_class modulus_;
  Limb negated_inverse_;
  std::vector<Word> constants_;
};

}  // namespace

std::unique_ptr<ChainEngine> make_scalar_engine(const Natural& modulus) {
  return std::make_unique<ScalarEngine>(modulus);
}

}  // namespace hashweave::cpu
