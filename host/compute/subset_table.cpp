#include "compute/subset_table.hpp"

#include "base/gmp.hpp"
#include "base/threads.hpp"

namespace hashweave {
namespace {

using chains::Grid;

constexpr unsigned kMaxSubsetWindow = 20;
// Fewer steps than this do not repay the inversion that seals them.
constexpr std::size_t kMinBuildSteps = 512;
constexpr unsigned kCurveOrderBits = 253;
constexpr unsigned kHornerParts = 4;
// Longer exponents must be joined in segments, between which the work can be interrupted.
constexpr unsigned kMaxPartBits = 1024;

// Bits b stand for the odd number 2 b + 1 - 2^bits. An even exponent is made odd by taking off the curve's order. The
// places up to `columns` stand for zero.
OwnedMatrices as_signed_bits(const Matrices& exponents, std::size_t columns, unsigned bits) {
  const std::size_t words = words_for(bits);
  std::vector<Word> offsets(2 * words);  // what to add to half an even exponent, and to half an odd one
  store((power_of_two(bits) - mpz_class(kCurveOrder) - 1) / 2, std::span(offsets).first(words));
  store(power_of_two(bits - 1), std::span(offsets).last(words));
  OwnedMatrices result = OwnedMatrices::on_host({exponents.count, exponents.rows, columns}, bits);
  parallel_for(result.count * result.rows, result.row_pitch, [&](std::size_t index) {
    Word* target = result.at(0, index);
    const Word* exponent = exponents.at(index / result.rows, index % result.rows);
    for (std::size_t k = 0; k < columns; ++k, exponent += k < exponents.columns ? exponents.words : 0) {
      const std::size_t present = k < exponents.columns ? exponents.words : 0;
      std::uint64_t below = present > 0 ? exponent[0] : 0;
      const Word* const offset = offsets.data() + below % 2 * words;
      std::uint64_t sum = 0;
      for (std::size_t i = 0; i < words; ++i, sum >>= kWordBits) {
        const std::uint64_t above = i + 1 < present ? exponent[i + 1] : 0;
        sum += std::uint64_t{offset[i]} + static_cast<Word>((above << kWordBits | below) >> 1);
        *target++ = static_cast<Word>(sum);
        below = above;
      }
    }
  });
  return result;
}

}  // namespace

unsigned SubsetLayout::columns(unsigned exponent_bits) const {
  return is_signed ? std::max(exponent_bits, kCurveOrderBits) : exponent_bits;
}

// On the curve, an entry takes a full addition and its share of an inversion, and decoding a base takes a square root.
double SubsetLayout::build_cost(const GroupLaw& law) const {
  return static_cast<double>(law.modulus() != nullptr ? entries() + bases
                                                      : 3 * entries() + (is_signed ? 24 : 21) * bases);
}

SubsetLayout SubsetLayout::choose(const GroupLaw& law, std::size_t bases, EntryForm form, const TableWork& work) {
  const auto products = [&](const SubsetLayout& layout) {
    return layout.build_cost(law) +
           static_cast<double>(layout.groups()) * layout.columns(work.mean_bits) * static_cast<double>(work.rows);
  };
  SubsetLayout best{bases, 1};
  double fewest = products(best);
  for (const bool is_signed : {false, form.negates}) {
    for (SubsetLayout layout{bases, 2, is_signed}; layout.window <= std::min<std::size_t>(kMaxSubsetWindow, bases);
         ++layout.window) {
      if (layout.bytes(form) > work.max_bytes || products(layout) >= fewest) continue;
      fewest = products(best = layout);
    }
  }
  return best;
}

SubsetTable::SubsetTable(ChainEngine& engine, SubsetLayout layout)
    : layout_(layout), entry_words_(engine.words()), entries_(engine.allocate(layout.entries())) {}

SubsetTable::SubsetTable(ChainEngine& engine, const Matrices& bases, SubsetLayout layout)
    : layout_(layout), entry_words_(engine.words()), entries_(engine.allocate(bases.count * layout.entries())) {
  build(engine, bases, 1);
}

bool SubsetTable::build(ChainEngine& engine, const Matrices& bases, double share) {
  const std::size_t groups = bases.count * layout_.groups();
  const std::size_t group_steps = std::size_t{2} << layout_.index_bits();
  const auto wanted = static_cast<std::size_t>(std::min(share, 1.0) * static_cast<double>(groups * group_steps));
  for (std::size_t steps = std::max({wanted, kMinBuildSteps, 4 * engine.width()}); built_groups_ < groups;) {
    if (steps == 0) return false;
    if (run_.groups == 0) {
      run_.groups = std::clamp<std::size_t>(steps / group_steps, 1, groups - built_groups_);
      start_run(engine, bases);
    }
    steps -= std::min(steps, advance_run(engine, steps));
    if (2 * run_.sealed == group_steps) built_groups_ += std::exchange(run_, {}).groups;
  }
  return true;
}

Grid SubsetTable::entries_of_run(std::size_t first, std::size_t count) const {
  return {entries_.get() + ((built_groups_ << layout_.index_bits()) + first) * entry_words_, entry_words_, count,
          std::size_t{entry_words_} << layout_.index_bits()};
}

// A stack is built in one run.
void SubsetTable::start_run(ChainEngine& engine, const Matrices& bases) {
  const std::size_t words = entry_words_;
  const std::size_t places = run_.groups / bases.count * layout_.window;
  const std::size_t first = built_groups_ * layout_.window;
  const std::size_t present = std::min(places, bases.columns - first);
  run_.members = engine.allocate(bases.count * places);
  if (present < places) {
    set_identity(engine, bases.count * (places - present),
                 {run_.members.get() + present * words, words, places - present, places * words});
  }
  enter_montgomery_form(engine, bases.column_range(first, present),
                        {run_.members.get(), words, present, places * words});
  set_identity(engine, run_.groups, entries_of_run(0, 1));
  if (layout_.is_signed) sign_run(engine);
}

// The first entry is the sum of all the members. Setting a bit of the index turns that member from 1 to -1.
void SubsetTable::sign_run(ChainEngine& engine) const {
  const std::size_t words = entry_words_;
  for (unsigned member = 0; member < layout_.window; ++member) {
    multiply_pairs(engine, run_.groups, entries_of_run(0, 1),
                   Grid::line(run_.members.get() + member * words, words * layout_.window), entries_of_run(0, 1));
  }
  const Grid members = Grid::line(run_.members.get(), words);
  multiply_pairs(engine, run_.groups * layout_.window, members, members, members);
  engine.negate(members.data, run_.groups * layout_.window);
}

std::size_t SubsetTable::advance_run(ChainEngine& engine, std::size_t steps) {
  const std::size_t size = std::size_t{1} << layout_.index_bits();
  const std::size_t most = run_.groups > 1 ? size : steps;
  if (run_.filled == size) {
    const std::size_t count = std::min(size - run_.sealed, most);
    engine.seal(entries_of_run(run_.sealed, 1).data, run_.groups * count);
    run_.sealed += count;
    return run_.groups * count;
  }
  const std::size_t known = std::bit_floor(run_.filled);
  const std::size_t count = std::min(2 * known - run_.filled, most);
  const Grid member{run_.members.get() + std::size_t{entry_words_} * std::countr_zero(known), 0, count,
                    std::size_t{entry_words_} * layout_.window};
  multiply_pairs(engine, run_.groups * count, entries_of_run(run_.filled - known, count), member,
                 entries_of_run(run_.filled, count));
  run_.filled += count;
  return run_.groups * count;
}

std::size_t SubsetTable::scratch_numbers(const Matrices& exponents) const {
  const unsigned bits = layout_.columns(exponents.bits);
  return bits + (layout_.is_signed ? exponents.columns * words_for(bits) / entry_words_ : 0);
}

OwnedMatrices SubsetTable::bit_columns(ChainEngine& engine, const Matrices& exponents) const {
  const std::size_t words = entry_words_;
  const std::size_t rows = exponents.count * exponents.rows;
  const unsigned bits = layout_.columns(exponents.bits);
  const auto groups = static_cast<unsigned>(divide_up(exponents.columns, layout_.window));
  const OwnedMatrices digits = layout_.is_signed ? as_signed_bits(exponents, std::size_t{groups} * layout_.window, bits)
                                                 : OwnedMatrices{exponents, nullptr};
  // Few rows cannot fill a device. Slicing the groups and joining the slices by a tree costs no more products.
  const auto wanted_slices = std::clamp<std::size_t>(engine.width() / (rows * bits), 1, divide_up(groups, 2));
  const unsigned slice_groups = layout_.is_signed ? groups : divide_up(groups, wanted_slices);
  const unsigned slices = divide_up(groups, slice_groups);

  const std::shared_ptr<Word> storage = engine.allocate(rows * slices * bits + kHornerParts - 1);
  Word* const columns = storage.get();
  engine.run(chains::BitColumns{
      {rows * slices * bits, slice_groups - 1, entry_words_, Grid::line(columns, words), entry_words_},
      entries_.get(),
      entry_words_,
      layout_.window,
      static_cast<unsigned>(layout_.groups()),
      static_cast<unsigned>(digits.columns),
      bits,
      slices,
      rows_of(digits),
      digits.words,
      layout_.is_signed});

  const std::size_t row_pitch = std::size_t{slices} * bits * words;
  for (std::size_t left = slices; left > 1; left = divide_up(left, 2)) {
    const std::size_t pairs = left / 2 * bits;
    const Grid lower{columns, words, pairs, row_pitch};
    multiply_pairs(engine, rows * pairs, lower, {columns + divide_up(left, 2) * bits * words, words, pairs, row_pitch},
                   lower);
  }
  const Matrices slices_side_by_side =
      Matrices::dense(columns, {1, rows, std::size_t{slices} * bits}, entry_words_ * kWordBits, digits.place);
  return {slices_side_by_side.column_range(0, bits), storage};
}

void SubsetTable::evaluate(ChainEngine& engine, const Matrices& exponents, const Matrices& out) const {
  const OwnedMatrices columns = bit_columns(engine, exponents);
  const unsigned part_bits = divide_up(columns.columns, kHornerParts);
  if (columns.rows > 1 || engine.width() < kHornerParts || part_bits < 4 || part_bits > kMaxPartBits)
    return join_by_horner(engine, Grid::line(columns.data, columns.row_pitch), columns.columns, 1, Matrices{}, out);
  // A single row would leave lanes idle. Its parts are joined side by side first, and then little but squaring is left.
  const unsigned words = entry_words_;
  if (const std::size_t missing = std::size_t{part_bits} * kHornerParts - columns.columns; missing > 0)
    set_identity(engine, missing, Grid::line(columns.at(0, 0, columns.columns), words));
  const std::shared_ptr<Word> parts = engine.allocate(kHornerParts);
  engine.run(chains::Horner{{kHornerParts, 2 * (part_bits - 1), words, Grid::line(parts.get(), words), words},
                            Grid::line(columns.data, std::size_t{part_bits} * words),
                            words,
                            1,
                            part_bits,
                            engine.constants(),
                            {},
                            0,
                            {}});
  join_by_horner(engine, Grid::line(parts.get(), 0), kHornerParts, part_bits, Matrices{}, out);
}

}  // namespace hashweave
