// Chain programs on ristretto255. The addresses of a task's operands are listed first, so that the kernel can fetch
// table entries ahead of their use.
#include <utility>

#include "base/threads.hpp"
#include "cpu/operations.hpp"
#include "cpu/support.hpp"

namespace hashweave::cpu {
namespace {

using edwards::kPointWords;

constexpr std::size_t kNanosecondsPerStep = 200;
constexpr std::size_t kStepsPerTask = 1024;
// A task finds the subsets for 32 items at once, and should use most of them.
constexpr std::size_t kMinTaskVectors = 32;
// A square root or an inversion.
constexpr std::size_t kStepsInARoot = 20;

/// Writes the address of an item's initial value and of each multiplier, `pitch` apart.
template <class Program>
struct Lister {
  const Program& program;

  void operator()(std::size_t item, const Word** operands, std::size_t pitch) const {
    auto cursor = program.start(item);
    operands[0] = program.first(cursor);
    for (std::size_t step = 1; step <= program.steps; ++step) operands[step * pitch] = program.next(cursor);
  }
};

/// Gathering a subset bit by bit would take a third as long as the addition. So the subsets for all 32 bits of a word
/// are found at once, and kept for the items that follow.
template <>
struct Lister<chains::BitColumns> {
  using Square = std::array<Word, kWordBits>;

  const chains::BitColumns& program;
  std::vector<Square> subsets = std::vector<Square>(program.steps + 1);
  std::size_t first_item = program.items;  // of the word whose subsets are held

  template <unsigned Half = kWordBits / 2>
  static void transpose(Square& rows) {
    constexpr Word kLowHalves = ~Word{0} / ((Word{1} << Half) + 1);
    for (unsigned block = 0; block < kWordBits; block += 2 * Half) {
      for (unsigned i = block; i < block + Half; ++i) {
        const Word swapped = (rows[i] >> Half ^ rows[i + Half]) & kLowHalves;
        rows[i] ^= swapped << Half;
        rows[i + Half] ^= swapped;
      }
    }
    if constexpr (Half > 1) transpose<Half / 2>(rows);
  }

  void operator()(std::size_t item, const Word** operands, std::size_t pitch) {
    const auto cursor = program.start(item);
    const std::size_t groups =
        std::min<std::size_t>(subsets.size(), divide_up<unsigned>(cursor.bases_left, program.window));
    if (std::exchange(first_item, item - cursor.shift) != item - cursor.shift) {
      for (std::size_t group = 0, base = 0; group < groups; ++group) {
        subsets[group] = {};
        for (unsigned member = 0; member < program.window && std::cmp_less(base, cursor.bases_left); ++member, ++base)
          subsets[group][member] = cursor.exponent[base * program.exponent_words];
        transpose(subsets[group]);
      }
    }
    // A signed table holds the subsets that have the last member, each under the bits of those that it lacks.
    const unsigned index_bits = program.window - (program.is_signed ? 1 : 0);
    const Word has_last = program.is_signed ? Word{1} << index_bits : 0;
    for (std::size_t group = 0; group < groups; ++group) {
      const Word subset = subsets[group][cursor.shift];
      const Word is_stored = (subset & has_last) >> index_bits;
      const Word index = (subset ^ (0 - is_stored)) & ((Word{1} << index_bits) - 1);
      operands[group * pitch] = cursor.group_table + ((group << index_bits) + index) * kPointWords +
                                ((has_last >> index_bits) - is_stored) * std::size_t{edwards::kElementWords};
    }
    for (std::size_t group = groups; group < subsets.size(); ++group) operands[group * pitch] = program.table;
  }
};

template <class Program>
void run_chains(const Kernels& kernels, const Program& program, PointForm first, PointForm multipliers,
                PointForm target) {
  const std::size_t lanes = kernels.lanes;
  const bool has_root = first == PointForm::kEncoded || target == PointForm::kEncoded;
  const std::size_t vector_steps = program.steps + 1 + (has_root ? kStepsInARoot : 0);
  const std::size_t all_vectors = divide_up(program.items, lanes);
  // A short program is cut so that every thread gets equally many tasks.
  const std::size_t tasks = round_up(
      divide_up(all_vectors, std::max(divide_up(kStepsPerTask, vector_steps), kMinTaskVectors)), available_threads());
  const std::size_t task_vectors = std::max<std::size_t>(divide_up(all_vectors, std::max<std::size_t>(tasks, 1)),
                                                         has_root && program.steps < kStepsInARoot ? 2 : 1);
  const std::size_t nanoseconds = task_vectors * vector_steps * kNanosecondsPerStep;
  parallel_for(divide_up(all_vectors, task_vectors), nanoseconds, [&](std::size_t task) {
    const std::size_t vectors = std::min(task_vectors, all_vectors - task * task_vectors);
    const std::size_t pitch = (program.steps + 1) * lanes;
    const auto operands = std::make_unique_for_overwrite<const Word*[]>(vectors * pitch);
    const auto targets = std::make_unique_for_overwrite<Word*[]>(vectors * lanes);
    Lister<Program> list{program};
    for (std::size_t i = 0; i < vectors * lanes; ++i) {
      // Spare lanes repeat the last item.
      const std::size_t item = std::min(task * task_vectors * lanes + i, program.items - 1);
      list(item, &operands[i / lanes * pitch + i % lanes], lanes);
      targets[i] = program.target.at(item);
    }
    kernels.curve_chains({operands.get(), targets.get(), vectors, program.steps, first, multipliers, target});
  });
}

class CurveEngine final : public ChainEngine {
 public:
  explicit CurveEngine(const Kernels& kernels) : kernels_(kernels) {}

  [[nodiscard]] unsigned words() const override { return kPointWords; }
  [[nodiscard]] std::size_t width() const override { return available_threads() * kernels_.lanes; }
  [[nodiscard]] const Word* constants() const override { return constants_.data(); }
  std::shared_ptr<Word> allocate(std::size_t numbers) override { return allocate_words(numbers * kPointWords); }

  void run(const chains::Pairs& program) override { run_all(program, form_of(program.first_words), PointForm::kFull); }
  void run(const chains::BitColumns& program) override { run_all(program, PointForm::kAffine, PointForm::kAffine); }
  void run(const chains::Horner& program) override { run_all(program, PointForm::kFull, PointForm::kFull); }
  void pause() override { check_interrupt(); }

  void negate(Word* points, std::size_t count) override {
    const chains::Grid line = chains::Grid::line(points, kPointWords);
    run_chains(kernels_, chains::Pairs{{count, 0, kPointWords, line, kPointWords}, line, {}}, PointForm::kFull,
               PointForm::kFull, PointForm::kNegated);
  }

  void seal(Word* entries, std::size_t count) override {
    const std::size_t lanes = kernels_.lanes;
    const std::size_t task_points = kStepsPerTask / 4 * lanes;
    parallel_for(divide_up(count, task_points), kStepsPerTask * kNanosecondsPerStep, [&](std::size_t task) {
      std::vector<Word*> points;
      for (std::size_t i = task * task_points; i < std::min(count, (task + 1) * task_points); ++i)
        points.push_back(entries + i * kPointWords);
      std::array<std::array<Word, kPointWords>, kMaxLanes> spare{};
      while (points.size() % lanes != 0) {
        points.push_back(spare[points.size() % lanes].data());
        std::copy_n(constants(), kPointWords, points.back());
      }
      kernels_.curve_make_affine(points.data(), points.size() / lanes);
    });
  }

 private:
  static PointForm form_of(unsigned words) { return words == kPointWords ? PointForm::kFull : PointForm::kEncoded; }

  template <class Program>
  void run_all(const Program& program, PointForm first, PointForm multipliers) const {
    run_chains(kernels_, program, first, multipliers, form_of(program.target_words));
  }

  const Kernels& kernels_;
  std::vector<Word> constants_ = curve_constants();
};

}  // namespace

std::unique_ptr<ChainEngine> make_curve_engine(const Kernels& kernels) {
  return std::make_unique<CurveEngine>(kernels);
}

void convert_points(const Kernels& kernels, PointForm from, const Matrices& points, PointForm to, const Matrices& out) {
  run_chains(kernels, chains::Pairs{{out.count, 0, points.words, rows_of(out), out.words}, rows_of(points), {}}, from,
             PointForm::kFull, to);
}

}  // namespace hashweave::cpu
