#include "groups/table_planner.hpp"

#include <cmath>
#include <ranges>

namespace hashweave {
namespace {

// Without a kept table, each row pays so much for preparing a base, and so much for each bit of its exponent.
constexpr double kUntabledBaseCost = 32;
constexpr double kUntabledBitCost = 0.3;
// Past this many bits of exponents, which are about a minute's work for a core, older work counts for half.
constexpr double kRememberedBits = 0x1p34;

std::size_t length_class(std::size_t bases) {
  return round_up(bases, std::bit_floor(bases) / 16 + (bases < 16 ? 1 : 0));
}

unsigned mean_bits(const TableLoad& load) { return static_cast<unsigned>(std::lround(load.bits / load.rows)); }

double untabled_cost(const SubsetLayout& layout, const TableLoad& load) {
  return static_cast<double>(load.bases - std::min(load.bases, layout.bases)) *
         (load.rows * kUntabledBaseCost + load.bits * kUntabledBitCost);
}

}  // namespace

void TablePlanner::record(const GroupLaw& law, const SubsetLayout& current, const TableLoad& call) {
  if (exponent_bits_ > kRememberedBits) {
    exponent_bits_ /= 2;
    for (TableLoad& load : history_ | std::views::values) load = {load.bases, load.rows / 2, load.bits / 2};
    std::erase_if(history_, [](const auto& entry) { return entry.second.rows < 1; });
  }
  TableLoad& alike = history_[length_class(call.bases)];
  alike = {std::max(alike.bases, call.bases), alike.rows + call.rows, alike.bits + call.bits};
  exponent_bits_ += call.bits * static_cast<double>(call.bases);
  if (call.bases <= current.bases) return;

  // Long rows lose more without a table than short rows lose with a long one. Once they have lost what the current
  // table cost, the short rows of the past no longer speak for it.
  double lost = 0;
  for (const TableLoad& load : history_ | std::views::values) lost += untabled_cost(current, load) / 2;
  if (lost > current.build_cost(law))
    std::erase_if(history_, [&](const auto& entry) { return entry.second.bases <= current.bases; });
}

double TablePlanner::cost(const SubsetLayout& layout, const TableLoad& load) {
  const std::size_t covered = std::min(load.bases, layout.bases);
  return static_cast<double>(divide_up(covered, layout.window)) * load.rows * layout.columns(mean_bits(load)) +
         untabled_cost(layout, load);
}

EntryForm TablePlanner::entry_form(const GroupLaw& law) {
  return law.modulus() != nullptr ? EntryForm{words_for(law.bits()), false} : EntryForm{edwards::kPointWords, true};
}

// The candidates are a table as long as the call's rows, and one as long as any.
std::optional<TablePlanner::Plan> TablePlanner::improve(const GroupLaw& law, const SubsetLayout& current,
                                                        const TableLoad& call, double expected_rows, unsigned max_bits,
                                                        std::size_t max_bytes) const {
  const TableLoad& alike = history_.at(length_class(call.bases));
  const double unseen = std::max(expected_rows - alike.rows, 0.0);
  const auto add_up = [&](const auto& measure) {
    double sum = unseen > 0 ? measure(TableLoad{call.bases, unseen, unseen * mean_bits(call)}) : 0;
    for (const TableLoad& load : history_ | std::views::values) sum += measure(load);
    return sum;
  };
  const auto total = [&](const SubsetLayout& layout) {
    return add_up([&](const TableLoad& load) { return cost(layout, load); });
  };

  std::optional<Plan> best;
  double least = total(current);
  for (const std::size_t bases : {alike.bases, history_.rbegin()->second.bases}) {
    const auto share = [&](const TableLoad& load) {
      return std::min(static_cast<double>(load.bases) / static_cast<double>(bases), 1.0);
    };
    const double rows = add_up([&](const TableLoad& load) { return share(load) * load.rows; });
    const double bits = add_up([&](const TableLoad& load) { return share(load) * load.bits; });
    const TableWork work{static_cast<std::size_t>(std::min(std::ceil(rows), 0x1p62)), max_bits, max_bytes,
                         mean_bits({bases, rows, bits})};
    const SubsetLayout layout = SubsetLayout::choose(law, bases, entry_form(law), work);
    const double with_it = layout.build_cost(law) + total(layout);
    if (with_it >= least || layout.bytes(entry_form(law)) > max_bytes) continue;
    least = with_it;
    best = {layout, work};
  }
  return best;
}

}  // namespace hashweave
