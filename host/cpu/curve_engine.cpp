// Chain programs on ristretto255. A task takes each step for all its items before the next, so that it reads one group
// of a table at a time, and no addition waits for the one before.
#include <utility>

#include "base/threads.hpp"
#include "cpu/operations.hpp"
#include "cpu/support.hpp"

namespace hashweave::cpu {
namespace {

using edwards::kPointWords;

constexpr std::size_t kNanosecondsPerStep = 180;
constexpr std::size_t kStepsBetweenInterrupts = 1024;
// So many vectors share one inversion when a table is sealed. Each takes about a step.
constexpr std::size_t kVectorsPerInversion = 256;
// The values of so many chains take 400 kB, and stay in a core's cache.
constexpr std::size_t kMaxTaskItems = 2048;
// A square root or an inversion.
constexpr std::size_t kStepsInARoot = 25;

/// Writes the addresses of the initial values of some items, and then those of each step's multipliers.
template <class Program>
class Lister {
 public:
  Lister(const Program& program, Range items) : program_(program) {
    for (std::size_t i = 0; i < items.count; ++i) cursors_.push_back(program.start(items.first + i));
  }

  void list(unsigned step, const Word** operands) {
    for (auto& cursor : cursors_) *operands++ = step == 0 ? program_.first(cursor) : program_.next(cursor);
  }

 private:
  const Program& program_;
  std::vector<typename Program::Cursor> cursors_;
};

/// Gathering a subset bit by bit would take a third as long as the addition. So the subsets for all 32 bits of a word
/// are found at once.
template <>
class Lister<chains::BitColumns> {
 public:
  Lister(const chains::BitColumns& program, Range items) : program_(program) {
    for (std::size_t item = items.first, end = item + items.count; item < end; item += words_.back().items) {
      const auto cursor = program.start(item);
      words_.push_back(
          {cursor, std::min<std::size_t>({kWordBits - cursor.shift, program.bits - item % program.bits, end - item})});
    }
  }

  void list(unsigned group, const Word** operands) const {
    const std::size_t first = std::size_t{group} * program_.window;
    const auto members_of = [&](const WordOfItems& word) {
      return std::min<std::ptrdiff_t>(program_.window, word.cursor.bases_left - static_cast<std::ptrdiff_t>(first));
    };
    for (std::size_t start = 0; start < words_.size(); start += kWordsAtOnce) {
      const std::span some = std::span(words_).subspan(start, std::min(kWordsAtOnce, words_.size() - start));
      Square square{};
      for (std::size_t lane = 0; lane < some.size(); ++lane) {
        for (std::ptrdiff_t i = 0, members = members_of(some[lane]); i < members; ++i)
          square[i][lane] = some[lane].cursor.exponent[(first + i) * program_.exponent_words];
      }
      transpose(square);
      for (Lanes& subsets : square) subsets = offsets_of(subsets);
      for (std::size_t lane = 0; lane < some.size(); ++lane) {
        const auto& [cursor, items] = some[lane];
        // The last slice may run past the groups, and then takes the empty subset of the first.
        const Word* const entries = members_of(some[lane]) > 0
                                        ? cursor.group_table + (std::size_t{group} << index_bits()) * kPointWords
                                        : program_.table;
        for (const Lanes& offsets : std::span(square).subspan(cursor.shift, items))
          *operands++ = entries + offsets[lane];
      }
    }
  }

 private:
  static constexpr std::size_t kWordsAtOnce = 4;
  using Lanes [[gnu::vector_size(kWordsAtOnce * sizeof(Word))]] = Word;
  using Square = std::array<Lanes, kWordBits>;

  /// Items whose bits lie in the same word of each exponent.
  struct WordOfItems {
    chains::BitColumns::Cursor cursor;  // of the first
    std::size_t items;
  };

  [[nodiscard]] unsigned index_bits() const { return program_.window - (program_.is_signed ? 1 : 0); }

  // In words from the group's first entry. A signed table holds the subsets that have the last member, each under the
  // bits of the members that it lacks. The others are their negatives.
  [[nodiscard]] Lanes offsets_of(Lanes subsets) const {
    const Lanes has_last = subsets >> index_bits();
    const Lanes index = (subsets ^ (0 - has_last)) & ((Word{1} << index_bits()) - 1);
    return index * kPointWords + ((program_.is_signed ? 1 : 0) - has_last) * edwards::kElementWords;
  }

  template <unsigned Half = kWordBits / 2>
  static void transpose(Square& rows) {
    constexpr Word kLowHalves = ~Word{0} / ((Word{1} << Half) + 1);
    for (unsigned block = 0; block < kWordBits; block += 2 * Half) {
      for (unsigned i = block; i < block + Half; ++i) {
        const Lanes swapped = (rows[i] >> Half ^ rows[i + Half]) & kLowHalves;
        rows[i] ^= swapped << Half;
        rows[i + Half] ^= swapped;
      }
    }
    if constexpr (Half > 1) transpose<Half / 2>(rows);
  }

  const chains::BitColumns& program_;
  std::vector<WordOfItems> words_;
};

// Every thread gets equally many tasks. Where roots are most of the work, a task has vectors enough to pair them.
void for_each_task(const Kernels& kernels, std::size_t items, std::size_t steps, std::size_t roots,
                   const std::function<void(Range)>& task) {
  if (items == 0) return;
  const std::size_t unit = std::size_t{kernels.lanes} * (roots * kStepsInARoot > steps ? 2 : 1);
  const std::size_t tasks = round_up(divide_up(items, kMaxTaskItems), available_threads());
  const std::size_t length = round_up(divide_up(items, tasks), unit);
  parallel_for(divide_up(items, length),
               length / kernels.lanes * (steps + 1 + roots * kStepsInARoot) * kNanosecondsPerStep,
               [&](std::size_t i) { task({i * length, std::min(length, items - i * length)}); });
}

template <class Program>
void run_chains(const Kernels& kernels, const Program& program, PointForm first, PointForm multipliers,
                PointForm target) {
  const std::size_t roots = (first == PointForm::kUniform ? 2 : 0) + (first == PointForm::kEncoded ? 1 : 0) +
                            (target == PointForm::kEncoded ? 1 : 0);
  for_each_task(kernels, program.items, program.steps, roots, [&](Range items) {
    const std::size_t vectors = divide_up(items.count, kernels.lanes);
    const std::shared_ptr<void> scratch = make_scratch(kernels.curve_scratch(vectors));
    const CurveChains chains{scratch.get(), vectors};
    Lister<Program> lister(program, items);
    // Spare lanes repeat the last item.
    std::vector<const Word*> operands(vectors * kernels.lanes);
    for (unsigned step = 0; step <= program.steps; ++step) {
      if ((step + 1) % kStepsBetweenInterrupts == 0) check_interrupt();
      lister.list(step, operands.data());
      std::ranges::fill(std::span(operands).subspan(items.count), operands[items.count - 1]);
      (step == 0 ? kernels.curve_load : kernels.curve_add)(chains, step == 0 ? first : multipliers, operands.data());
    }
    std::vector<Word*> targets(operands.size());
    for (std::size_t i = 0; i < targets.size(); ++i)
      targets[i] = program.target.at(items.first + std::min(i, items.count - 1));
    kernels.curve_store(chains, target, targets.data());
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
    const std::size_t task_points = kVectorsPerInversion * lanes;
    parallel_for(divide_up(count, task_points), kVectorsPerInversion * kNanosecondsPerStep, [&](std::size_t task) {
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

void map_to_curve(const Kernels& kernels, const Matrices& uniform, const Matrices& encodings) {
  const chains::Pairs program{
      {uniform.count, 0, uniform.words, rows_of(encodings), encodings.words}, rows_of(uniform), {}};
  run_chains(kernels, program, PointForm::kUniform, PointForm::kFull, PointForm::kEncoded);
}

std::optional<std::size_t> first_invalid_point(const Kernels& kernels, const Matrices& encodings) {
  std::vector<const Word*> addresses(round_up(encodings.count, kernels.lanes));
  for (std::size_t i = 0; i < addresses.size(); ++i) addresses[i] = encodings.at(std::min(i, encodings.count - 1));
  std::vector<Word> verdicts(addresses.size());
  for_each_task(kernels, addresses.size(), 0, 1, [&](Range items) {
    kernels.curve_judge(&addresses[items.first], &verdicts[items.first], items.count / kernels.lanes);
  });
  const auto found = std::ranges::find_if(verdicts, [](Word verdict) { return verdict != 0; });
  return found == verdicts.end() ? std::nullopt : std::optional<std::size_t>(found - verdicts.begin());
}

}  // namespace hashweave::cpu
