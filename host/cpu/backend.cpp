#include "cpu/backend.hpp"

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <utility>

#include "base/fork.hpp"
#include "base/packing.hpp"
#include "base/threads.hpp"
#include "compute/host_backend.hpp"
#include "compute/host_queue.hpp"
#include "compute/subset_table.hpp"
#include "cpu/operations.hpp"
#include "cpu/rounding.hpp"
#include "hashweave/device.hpp"
#include "hashweave/error.hpp"

namespace hashweave::cpu {
namespace {

constexpr std::size_t kShareBytes = std::size_t{1} << 20;

// The temporary numbers of one round of powers, for each thread.
constexpr std::size_t kScratchBytesPerThread = std::size_t{4} << 20;
constexpr std::size_t kMaxScratchBytes = std::size_t{128} << 20;

// An exponent this long takes about a tenth of a second at the widest modulus.
constexpr unsigned kMaxUninterruptedBits = 1 << 14;

// Up to this length, a product in lanes spends more on moving its numbers than on multiplying them.
constexpr unsigned kMaxShortModulusBits = 128;

// How many things of so many numbers each go into one round: whole vectors for every thread.
std::size_t round_size(const ChainEngine& engine, std::size_t numbers_each) {
  const std::size_t budget = std::min(kMaxScratchBytes, kScratchBytesPerThread * available_threads());
  const std::size_t fitting = budget / (numbers_each * engine.words() * sizeof(Word));
  return fitting >= engine.width() ? fitting / engine.width() * engine.width() : std::max<std::size_t>(fitting, 1);
}

void evaluate_in_rounds(ChainEngine& engine, const SubsetTable& table, const Matrices& exponents, const Matrices& out) {
  const std::size_t step = round_size(engine, exponents.count * table.scratch_numbers(exponents));
  for (std::size_t first = 0; first < out.rows; first += step) {
    const std::size_t rows = std::min(step, out.rows - first);
    table.evaluate(engine, exponents.row_range(first, rows), out.row_range(first, rows));
  }
}

EntryForm form_of(const GroupLaw& law, const ChainEngine& engine) { return {engine.words(), law.modulus() == nullptr}; }

class Table final : public PowerTable {
 public:
  Table(std::unique_ptr<ChainEngine> engine, const Matrices& bases, SubsetLayout layout)
      : engine_(std::move(engine)), bases_(resized(bases, bases.bits)), table_(*engine_, layout) {}

  // A table that is built in slices starts in small pages, which the kernel joins later.
  bool build(double share) override {
    const std::span<Word> memory = table_.memory();
    if (share < 1 && !std::exchange(started_, true)) avoid_huge_pages(memory.data(), memory.size_bytes());
    const bool finished = table_.build(*engine_, bases_, share);
    if (finished) ask_for_huge_pages(memory.data(), memory.size_bytes());
    return finished;
  }
  void evaluate(const Matrices& exponents, const Matrices& out) const override {
    evaluate_in_rounds(*engine_, table_, exponents, out);
  }

 private:
  std::unique_ptr<ChainEngine> engine_;
  OwnedMatrices bases_;
  SubsetTable table_;
  bool started_ = false;
};

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name") && line.find(": ") != std::string::npos) return line.substr(line.find(": ") + 2);
  }
  return "processor";
}

// Fewer than four lanes do not, and nor does AVX2 on the processors that take each vector in two halves.
bool lanes_beat_gmp(const Kernels& kernels) {
#ifdef __x86_64__
  if (kernels.lanes == 4 && (__builtin_cpu_is("znver1") || __builtin_cpu_is("amdfam15h"))) return false;
#endif
  return kernels.lanes >= 4;
}

class CpuBackend final : public HostBackend {
 public:
  explicit CpuBackend(const Kernels& kernels) : kernels_(kernels) {}

  [[nodiscard]] std::string name() const override { return "cpu"; }
  [[nodiscard]] std::string description() const override {
    return processor_name() + ", " + kernels_.name + " kernels, " + std::to_string(num_threads()) +
           (num_threads() == 1 ? " thread" : " threads");
  }

  // A share is small enough to stay in a core's cache from its first step to its last.
  void run(std::size_t count, ItemCost cost, const Stage& stage) override {
    const std::size_t threads = available_threads();
    const std::size_t length =
        std::clamp<std::size_t>(kShareBytes / cost.bytes, 1, std::max<std::size_t>(count / threads, 1));
    const std::size_t shares = divide_up(count, length);
    const auto run_shares = [&](std::size_t first_share, std::size_t share_count) {
      parallel_for(share_count, length * cost.nanoseconds, [&](std::size_t share) {
        const std::size_t first = (first_share + share) * length;
        run_on_host_queue(*this, {first, std::min(length, count - first)}, stage);
      });
    };
    // If the last round would leave half the threads idle, its shares get several threads each.
    const std::size_t last = 2 * (shares % threads) <= threads ? shares % threads : 0;
    run_shares(0, shares - last);
    run_shares(shares - last, last);
  }
  [[nodiscard]] std::size_t parallelism() const override { return available_threads(); }

  void product(const Natural& modulus, const Matrices& left, const Matrices& right, const Matrices& out,
               bool accumulate) override {
    cpu::product(kernels_, modulus, left, right, out, accumulate);
  }

  void eliminate(const Natural& modulus, const Matrices& tableaus, std::span<std::int32_t> pivots,
                 const Matrices& pivot_products) override {
    cpu::eliminate(*this, modulus, tableaus, pivots, pivot_products);
  }

  void find_pivots(const Natural& modulus, const Matrices& tableaus, std::span<std::int32_t> pivots,
                   const Matrices& pivot_products) override {
    cpu::find_pivots(*this, modulus, tableaus, pivots, pivot_products);
  }

  void elementwise(Operation operation, const Natural& modulus, const Matrices& a, const Matrices& b,
                   const Matrices& out) override {
    if (operation == Operation::kMultiply && modulus.bits() > kMaxNarrowBits && !lanes_beat_gmp(kernels_))
      return product_singly(modulus, a, b, out, false);
    cpu::elementwise(kernels_, operation, modulus, a, b, out);
  }

  void multiply_integers(const Matrices& a, const Matrices& b, const Matrices& out) override {
    cpu::multiply_integers(a, b, out);
  }

  void divide_integers(const Matrices& numbers, const Matrices& divisors, const Matrices& quotients) override {
    cpu::divide_integers(numbers, divisors, quotients);
  }

  void power(const GroupLaw& law, const Matrices& bases, const Matrices& exponents, const Matrices& out) override {
    const Natural* const modulus = law.modulus();
    const bool lanes_pay = lanes_beat_gmp(kernels_) && out.count > 1 && law.bits() > kMaxShortModulusBits;
    if (modulus != nullptr && !lanes_pay && exponents.bits <= kMaxUninterruptedBits)
      return power_singly(*modulus, bases, exponents, out);
    const auto engine = engine_for(law);
    const std::size_t step = round_size(*engine, power_scratch_numbers(exponents.bits));
    for (std::size_t first = 0; first < out.count; first += step) {
      const std::size_t count = std::min(step, out.count - first);
      run_powers(*engine, bases.matrices(first, count), exponents.matrices(first, count), out.matrices(first, count));
    }
  }

  void multi_power(const GroupLaw& law, const Matrices& bases, const Matrices& exponents,
                   const Matrices& out) override {
    const auto engine = engine_for(law);
    const auto layout = SubsetLayout::choose(law, bases.columns, form_of(law, *engine),
                                             {out.rows, exponents.bits, kMaxScratchBytes / 2});
    for_each_run(out.count, round_size(*engine, layout.entries()), [&](std::size_t first, std::size_t count) {
      const SubsetTable table(*engine, bases.matrices(first, count), layout);
      evaluate_in_rounds(*engine, table, exponents.matrices(first, count), out.matrices(first, count));
    });
  }

  std::unique_ptr<PowerTable> tabulate(const GroupLaw& law, const Matrices& bases, const TableWork& work) override {
    auto engine = engine_for(law);
    const auto layout = SubsetLayout::choose(law, bases.columns, form_of(law, *engine), work);
    if (layout.bytes(form_of(law, *engine)) > work.max_bytes) return nullptr;
    return std::make_unique<Table>(std::move(engine), bases, layout);
  }

  void map_to_curve(const Matrices& uniform, const Matrices& encodings) override {
    cpu::map_to_curve(kernels_, uniform, encodings);
  }
  std::optional<std::size_t> first_invalid_point(const Matrices& encodings) override {
    return cpu::first_invalid_point(kernels_, encodings);
  }

 private:
  [[nodiscard]] std::unique_ptr<ChainEngine> engine_for(const GroupLaw& law) const {
    return law.match(
        [&](const Natural& modulus) {
          const bool odd = modulus.words()[0] % 2 == 1;
          return odd && !lanes_beat_gmp(kernels_) ? make_scalar_engine(modulus) : make_engine(kernels_, modulus);
        },
        [&] { return make_curve_engine(kernels_); });
  }

  Kernels kernels_;
};

// An emulator such as Valgrind rounds to nearest whatever it is told, which would spoil products in double precision.
[[maybe_unused]] LimbKernels if_rounding_obeys(const LimbKernels& fused) {
  const Rounding rounding(FE_TOWARDZERO);
  const volatile double three_quarters = 0.75;
  const volatile double sum = std::fma(three_quarters, 1.0, 0x1p52);
  return sum == 0x1p52 ? fused : kPortableLimbs;
}

Kernels chosen_kernels() {
  const std::vector<Kernels> supported = supported_kernels();
  const char* const wanted = std::getenv("HASHWEAVE_CPU");
  if (wanted == nullptr || *wanted == '\0') return supported.front();
  std::string names;
  for (const Kernels& kernels : supported) {
    if (std::string_view(wanted) == kernels.name) return kernels;
    names += std::string(names.empty() ? "" : ", ") + kernels.name;
  }
  throw DeviceUnavailableError(std::string("HASHWEAVE_CPU is '") + wanted +
                               "', but this processor runs only: " + names);
}

}  // namespace

std::vector<Kernels> supported_kernels() {
  std::vector<Kernels> supported;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    const LimbKernels limbs = if_rounding_obeys(kAvx2Limbs);
    if (__builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq")) {
      if (__builtin_cpu_supports("avx512ifma")) supported.push_back({kIfmaLimbs, kAvx512VnniResidues, "ifma"});
      supported.push_back({limbs, kAvx512VnniResidues, "avx512vnni"});
    }
    if (__builtin_cpu_supports("avxvnni")) supported.push_back({limbs, kAvxVnniResidues, "avxvnni"});
    supported.push_back({limbs, kAvx2Residues, "avx2"});
  }
#elifdef __aarch64__
  supported.push_back({if_rounding_obeys(kNeonLimbs), kNeonResidues, "neon"});
#endif
  supported.push_back({kPortableLimbs, kPortableResidues, "portable"});
  return supported;
}

std::unique_ptr<Backend> make_backend(const Kernels& kernels) { return std::make_unique<CpuBackend>(kernels); }

Backend& backend() {
  const ForkFence fence;
  static CpuBackend instance(chosen_kernels());
  return instance;
}

}  // namespace hashweave::cpu
