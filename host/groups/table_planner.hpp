#pragma once

#include <map>

#include "compute/subset_table.hpp"

namespace hashweave {

/// Rows of exponents that were evaluated, or are about to be.
struct TableLoad {
  std::size_t bases;  // in the longest row
  double rows;
  double bits;  // of one exponent from each row, added up
};

/// Decides when a table is worth replacing: once the new one would have repaid its building on the work so far. All
/// the tables together then cost about twice the best single one at most.
class TablePlanner {
 public:
  struct Plan {
    SubsetLayout layout;
    TableWork work;
  };

  /// `current` is the table in use, or the one being built.
  void record(const GroupLaw& law, const SubsetLayout& current, const TableLoad& call);

  /// A table that is worth building in place of `current`, after the call has been recorded. `expected_rows` like the
  /// call's are counted even if fewer have come yet.
  [[nodiscard]] std::optional<Plan> improve(const GroupLaw& law, const SubsetLayout& current, const TableLoad& call,
                                            double expected_rows, unsigned max_bits, std::size_t max_bytes) const;

  /// The products that it takes to evaluate the rows. Bases past the table's end go without one.
  static double cost(const SubsetLayout& layout, const TableLoad& load);
  /// Plans assume the CPU's entries. A GPU may choose a slightly narrower table for the same work.
  static EntryForm entry_form(const GroupLaw& law);

 private:
  std::map<std::size_t, TableLoad> history_;  // by length, to within a sixteenth
  double exponent_bits_ = 0;                  // in all of it
};

}  // namespace hashweave
