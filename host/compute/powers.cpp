#include "compute/powers.hpp"

#include "base/gmp.hpp"

namespace hashweave {
namespace {

using chains::Grid;

constexpr unsigned kMaxSubsetWindow = 20;
constexpr unsigned kMaxPowerWindow = 6;
constexpr unsigned kSegmentBits = 4096;

void multiply_pairs(ChainEngine& engine, std::size_t items, const Grid& left, const Grid& right, const Grid& target) {
  engine.run(chains::Pairs{{items, 1, engine.words(), target, engine.words()}, left, right});
}

Grid plain_one(const ChainEngine& engine) { return Grid::line(engine.constants(), 0); }
Grid radix_squared(const ChainEngine& engine) { return Grid::line(engine.constants() + engine.words(), 0); }

void set_identity(ChainEngine& engine, std::size_t items, const Grid& target) {
  multiply_pairs(engine, items, radix_squared(engine), plain_one(engine), target);
}

Grid rows_of(const Matrices& view) { return {view.data, view.row_pitch, view.rows, view.matrix_pitch}; }

unsigned power_window(unsigned exponent_bits) {
  const auto products = [&](unsigned window) { return (1U << window) + exponent_bits / window; };
  unsigned window = 1;
  while (window < kMaxPowerWindow && products(window + 1) < products(window)) ++window;
  return window;
}

// A long exponent goes in segments, between which the work can be interrupted.
void join_by_horner(ChainEngine& engine, const Grid& factors, unsigned digits, unsigned window,
                    const Matrices& exponents, const Matrices& out) {
  const std::size_t items = out.count * out.rows;
  const unsigned words = engine.words();
  const unsigned segment = kSegmentBits / window;
  const std::shared_ptr<Word> partial = digits > segment ? engine.allocate(items) : nullptr;
  for (Grid resumed;; digits -= segment, resumed = Grid::line(partial.get(), words)) {
    const bool last = digits <= segment;
    const unsigned steps =
        std::min(digits, segment) * (window + 1) - (resumed.data == nullptr ? window + 1 : 0) + (last ? 1 : 0);
    engine.run(chains::Horner{
        {items, steps, words, last ? rows_of(out) : Grid::line(partial.get(), words), last ? out.words : words},
        factors,
        words,
        window,
        digits,
        engine.constants(),
        rows_of(exponents),
        exponents.words,
        resumed});
    if (last) return;
    engine.pause();
  }
}

}  // namespace

std::vector<Word> chain_constants(const Natural& modulus, unsigned radix_bits, unsigned words) {
  std::vector<Word> constants(std::size_t{2} * words);
  constants[0] = 1;
  store(power_of_two(std::size_t{2} * radix_bits) % to_mpz(modulus), std::span(constants).subspan(words));
  return constants;
}

std::vector<Word> curve_constants() {
  std::vector<Word> constants(std::size_t{2} * edwards::kPointWords);
  for (const std::size_t y_or_z : {1, 2, 5, 6}) constants[y_or_z * edwards::kElementWords] = 1;
  return constants;
}

void enter_montgomery_form(ChainEngine& engine, const Matrices& numbers, const Grid& target) {
  const Grid source{numbers.data, numbers.words, numbers.columns, numbers.matrix_pitch};
  engine.run(chains::Pairs{
      {numbers.count * numbers.columns, 1, numbers.words, target, engine.words()}, source, radix_squared(engine)});
}

std::size_t power_scratch_numbers(unsigned exponent_bits) { return std::size_t{1} << power_window(exponent_bits); }

void run_powers(ChainEngine& engine, const Matrices& bases, const Matrices& exponents, const Matrices& out) {
  const std::size_t words = engine.words();
  const unsigned window = power_window(exponents.bits);
  const std::size_t entries = std::size_t{1} << window;
  const std::size_t pitch = entries * words;
  const std::shared_ptr<Word> storage = engine.allocate(bases.count * entries);
  Word* const table = storage.get();

  set_identity(engine, bases.count, Grid::line(table, pitch));
  enter_montgomery_form(engine, bases, Grid::line(table + words, pitch));
  for (std::size_t known = 1; known + 1 < entries; known *= 2) {
    const std::size_t fresh = std::min(known, entries - 1 - known);
    multiply_pairs(engine, bases.count * fresh, {table + words, words, fresh, pitch},
                   {table + known * words, 0, fresh, pitch}, {table + (known + 1) * words, words, fresh, pitch});
  }
  join_by_horner(engine, Grid::line(table, pitch), divide_up(exponents.bits, window), window, exponents, out);
}

SubsetLayout SubsetLayout::choose(const GroupLaw& law, std::size_t bases, unsigned entry_words, const TableWork& work) {
  // A point takes a full addition and its share of an inversion.
  const double entry_cost = law.match([](const Natural&) { return 1; }, [] { return 3; });
  const auto products = [&](const SubsetLayout& layout) {
    return entry_cost * static_cast<double>(layout.entries()) +
           static_cast<double>(layout.groups()) * work.exponent_bits * static_cast<double>(work.rows);
  };
  SubsetLayout best{bases, 1};
  for (unsigned window = 2; window <= kMaxSubsetWindow; ++window) {
    const SubsetLayout layout{bases, window};
    const bool fits = layout.entries() * entry_words * sizeof(Word) <= work.max_bytes;
    if (fits && products(layout) < products(best)) best = layout;
  }
  return best;
}

SubsetTable::SubsetTable(ChainEngine& engine, const Matrices& bases, SubsetLayout layout)
    : layout_(layout), entry_words_(engine.words()), entries_(engine.allocate(bases.count * layout.entries())) {
  const std::size_t words = entry_words_;
  const std::size_t groups = bases.count * layout.groups();
  const std::size_t group_pitch = words << layout.window;
  const std::size_t member_pitch = words * layout.window;
  const std::shared_ptr<Word> members = engine.allocate(groups * layout.window);
  if (const std::size_t missing = layout.groups() * layout.window - bases.columns; missing > 0) {
    set_identity(engine, bases.count * missing,
                 {members.get() + bases.columns * words, words, missing, layout.groups() * member_pitch});
  }
  enter_montgomery_form(engine, bases, {members.get(), words, bases.columns, layout.groups() * member_pitch});

  Word* const table = entries_.get();
  set_identity(engine, groups, Grid::line(table, group_pitch));
  for (unsigned member = 0; member < layout.window; ++member) {
    const std::size_t known = std::size_t{1} << member;
    multiply_pairs(engine, groups * known, {table, words, known, group_pitch},
                   {members.get() + member * words, 0, known, member_pitch},
                   {table + known * words, words, known, group_pitch});
  }
  engine.seal(table, bases.count * layout.entries());
}

OwnedMatrices SubsetTable::bit_columns(ChainEngine& engine, const Matrices& exponents) const {
  const std::size_t words = entry_words_;
  const std::size_t rows = exponents.count * exponents.rows;
  const unsigned bits = exponents.bits;
  const auto groups = static_cast<unsigned>(divide_up(exponents.columns, layout_.window));
  // Few rows cannot fill a device. Slicing the groups and joining the slices by a tree costs no more products.
  const auto wanted_slices = std::clamp<std::size_t>(engine.width() / (rows * bits), 1, divide_up(groups, 2));
  const unsigned slice_groups = divide_up(groups, wanted_slices);
  const unsigned slices = divide_up(groups, slice_groups);

  const std::shared_ptr<Word> storage = engine.allocate(rows * slices * bits);
  Word* const columns = storage.get();
  engine.run(chains::BitColumns{
      {rows * slices * bits, slice_groups - 1, entry_words_, Grid::line(columns, words), entry_words_},
      entries_.get(),
      entry_words_,
      layout_.window,
      static_cast<unsigned>(layout_.groups()),
      static_cast<unsigned>(exponents.columns),
      bits,
      slices,
      rows_of(exponents),
      exponents.words});

  const std::size_t row_pitch = std::size_t{slices} * bits * words;
  for (std::size_t left = slices; left > 1; left = divide_up(left, 2)) {
    const std::size_t pairs = left / 2 * bits;
    const Grid lower{columns, words, pairs, row_pitch};
    multiply_pairs(engine, rows * pairs, lower, {columns + divide_up(left, 2) * bits * words, words, pairs, row_pitch},
                   lower);
  }
  const Matrices slices_side_by_side =
      Matrices::dense(columns, {1, rows, std::size_t{slices} * bits}, entry_words_ * kWordBits, exponents.place);
  return {slices_side_by_side.column_range(0, bits), storage};
}

void SubsetTable::evaluate(ChainEngine& engine, const Matrices& exponents, const Matrices& out) const {
  const OwnedMatrices columns = bit_columns(engine, exponents);
  join_by_horner(engine, Grid::line(columns.data, columns.row_pitch), exponents.bits, 1, Matrices{}, out);
}

}  // namespace hashweave
