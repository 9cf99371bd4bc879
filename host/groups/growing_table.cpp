#include "groups/growing_table.hpp"

#include <utility>

#include "base/packing.hpp"

namespace hashweave {
namespace {

constexpr unsigned kMaxBitsByWords = 4096;  // the narrowest table then fits the bytes below
constexpr double kRowsToRepayABase = 4;
constexpr std::size_t kMinBytesByWords = std::size_t{16} << 20;
// How much of its own work a call spends on a table that it cannot finish.
constexpr double kBuildingShare = 0.25;

}  // namespace

// Says whether the call can use the table by words. Raising the bases for one more word costs about as much as a row,
// so a call does that once for each of its rows, until every word has its bases.
bool GrowingTable::goes_by_words(Use& use, Backend& backend, const TableLoad& call, double rows) const {
  if (call.bases > use.so_far.bases) use.by_word.clear();
  use.so_far = {std::max(use.so_far.bases, call.bases), use.so_far.rows + call.rows, use.so_far.bits + call.bits};
  const std::size_t bases = use.so_far.bases;
  // Words are padded, so exponents must be nearly full on average to start, and half full to go on.
  const bool wide = 8 * use.so_far.bits >= (use.by_words ? 4 : 7) * use.so_far.rows * exponent_bits_;
  const bool few = exponent_bits_ > kWordBits && exponent_bits_ <= kMaxBitsByWords && bases <= kMaxBasesByWords &&
                   std::max(use.so_far.rows, rows) >= kRowsToRepayABase * static_cast<double>(bases);
  if (!wide || !few || use.max_bytes < kMinBytesByWords) return false;
  if (use.by_word.empty()) use.by_word.push_back(resized(bases_(backend, bases).column_range(0, bases), law_.bits()));
  const std::size_t words = words_for(exponent_bits_);
  for (auto left = static_cast<std::size_t>(std::min<double>(rows, kMaxBitsByWords));
       left > 0 && use.by_word.size() < words; --left)
    use.by_word.push_back(raise_all(backend, law_, use.by_word.back(), Natural(std::uint64_t{1} << kWordBits)));
  return use.by_word.size() == words;
}

OwnedMatrices GrowingTable::bases_of(const Use& use, Backend& backend, std::size_t count) const {
  if (!use.by_words) {
    const OwnedMatrices all = bases_(backend, count);
    return {all.column_range(0, count), all.storage};
  }
  OwnedMatrices all = OwnedMatrices::on_host({1, 1, count}, law_.bits());
  for (std::size_t i = 0; i < count; ++i)
    std::ranges::copy(use.by_word[i % use.by_word.size()].element(0, 0, i / use.by_word.size()), all.at(0, 0, i));
  return all;
}

// `rows` is the call's own, or all that it expects. A table that pays for itself within those is built at once.
void GrowingTable::grow(Use& use, Backend& backend, const TableLoad& call, double rows) const {
  auto& [planner, ready, unfinished] = use.tables;
  const double own_cost = TablePlanner::cost(ready.layout, call);
  const auto is_affordable = [&](const SubsetLayout& layout) {
    return layout.build_cost(law_) <=
           rows / call.rows * ((1 + kBuildingShare) * own_cost - TablePlanner::cost(layout, call));
  };
  const auto improve = [&](std::size_t max_bytes) {
    return planner.improve(law_, unfinished.value_or(ready).layout, call, rows,
                           use.by_words ? kWordBits : exponent_bits_, max_bytes);
  };

  planner.record(law_, unfinished.value_or(ready).layout, call);
  std::optional<TablePlanner::Plan> plan = improve(use.max_bytes.value_or(0));
  // A limit that the user has set holds for the old table and the new one together.
  if (plan && table_bytes_ && !is_affordable(plan->layout))
    plan = improve(*table_bytes_ - ready.layout.bytes(TablePlanner::entry_form(law_)));
  if (plan) {
    unfinished.reset();
    if (table_bytes_ && is_affordable(plan->layout)) ready = {};
    if (!table_bytes_) use.max_bytes = plan->work.max_bytes = backend.default_table_bytes();
    unfinished = {plan->layout, backend.tabulate(law_, bases_of(use, backend, plan->layout.bases), plan->work)};
  }
  if (!unfinished) return;
  const double share =
      is_affordable(unfinished->layout) ? 1 : kBuildingShare * own_cost / unfinished->layout.build_cost(law_);
  // A build that is interrupted cannot go on.
  Table table = std::move(*unfinished);
  unfinished.reset();
  if (!table.powers || table.powers->build(share)) {
    ready = std::move(table);
  } else {
    unfinished = std::move(table);
  }
}

// A call that fails is forgotten with the rest of the history, or the next one would build the table for it.
GrowingTable::Choice GrowingTable::advance(Use& use, Backend& backend, const TableLoad& call,
                                           std::size_t expected_rows) const try {
  if (!use.max_bytes) use.max_bytes = table_bytes_ ? *table_bytes_ : backend.default_table_bytes();
  const double rows = std::max(call.rows, static_cast<double>(expected_rows));
  const bool by_words = goes_by_words(use, backend, call, rows);
  if (std::exchange(use.by_words, by_words) != by_words) use.tables = {};
  const std::size_t parts = by_words ? words_for(exponent_bits_) : 1;
  grow(use, backend, {call.bases * parts, call.rows, by_words ? call.rows * kWordBits : call.bits}, rows);
  return {use.tables.ready, by_words};
} catch (...) {
  use.tables.planner = {};
  throw;
}

GrowingTable::Finished GrowingTable::finished_for(Backend& backend) {
  const std::scoped_lock lock(finished_mutex_);
  return finished_[&backend];
}

// The old table is freed after the lock is released.
void GrowingTable::set_latest(Backend& backend, Choice choice) {
  const std::scoped_lock lock(finished_mutex_);
  std::swap(finished_[&backend].latest, choice);
}

// Under a limit that the user has set, a call waits for its turn instead, so that it holds on to no old table.
GrowingTable::Choice GrowingTable::choose(Backend& backend, const TableLoad& call, std::size_t expected_rows) {
  const auto advance_own = [&](std::map<Backend*, Use>& uses) {
    return advance(uses[&backend], backend, call, expected_rows);
  };
  if (table_bytes_) return uses_.with(advance_own);
  const Finished finished = finished_for(backend);
  if (call.bases <= finished.prepared_bases) return finished.prepared;
  if (advancing_process_.exchange(process_number()) == process_number()) return finished.latest;
  const auto release = [](std::atomic<std::uint32_t>* process) { *process = 0; };
  const std::unique_ptr<std::atomic<std::uint32_t>, decltype(release)> releaser(&advancing_process_);
  Choice choice = uses_.with(advance_own);
  set_latest(backend, choice);
  return choice;
}

void GrowingTable::prepare(Backend& backend, std::size_t bases, std::size_t expected_rows) {
  if (bases <= finished_for(backend).prepared_bases) return;
  const auto rows = static_cast<double>(expected_rows);
  Use use;
  Choice choice = advance(use, backend, {bases, rows, rows * exponent_bits_}, 0);
  const std::scoped_lock lock(finished_mutex_);
  Finished& finished = finished_[&backend];
  if (bases <= finished.prepared_bases) return;
  finished.prepared_bases = bases;
  std::swap(finished.prepared, choice);
}

// The bases past the table's end go without one, and the two products are then joined.
void GrowingTable::evaluate_with(const Table& table, Backend& backend, const Matrices& exponents,
                                 const Matrices& out) const {
  const std::size_t covered = table.powers ? std::min(table.layout.bases, exponents.columns) : 0;
  const std::size_t rest = exponents.columns - covered;
  if (rest == 0) return table.powers->evaluate(exponents, out);
  const OwnedMatrices bases = bases_(backend, exponents.columns);
  if (covered == 0) return backend.multi_power(law_, bases.column_range(0, rest), exponents, out);
  const OwnedMatrices parts = OwnedMatrices::on_host({1, out.rows, 2}, law_.bits());
  table.powers->evaluate(exponents.column_range(0, covered), parts.column_range(0, 1));
  backend.multi_power(law_, bases.column_range(covered, rest), exponents.column_range(covered, rest),
                      parts.column_range(1, 1));
  const std::array<Word, 2> ones{1, 1};
  backend.multi_power(law_, parts.stacked(out.rows), Matrices::dense(ones.data(), {1, 1, 2}, 1).repeated(out.rows),
                      out.stacked(out.rows));
}

void GrowingTable::evaluate(Backend& backend, const Matrices& exponents, const Matrices& out,
                            std::size_t expected_rows) {
  const auto rows = static_cast<double>(exponents.rows);
  const auto [table, by_words] = choose(backend, {exponents.columns, rows, rows * exponents.bits}, expected_rows);
  if (!by_words) return evaluate_with(table, backend, exponents, out);
  const unsigned words = words_for(exponent_bits_);
  const bool fits = exponents.words == words || (exponents.place == Place::kHost && exponents.bits <= exponent_bits_);
  if (!table.powers || !fits || table.layout.bases < exponents.columns * words)
    return evaluate_with({}, backend, exponents, out);
  OwnedMatrices split =
      exponents.words == words ? OwnedMatrices{exponents, nullptr} : resized(exponents, exponent_bits_);
  split.columns *= words;
  split.words = 1;
  table.powers->evaluate(split.below(kWordBits), out);
}

}  // namespace hashweave
