#pragma once

#include "base/locks.hpp"
#include "groups/table_planner.hpp"

namespace hashweave {

/// Products of powers of fixed bases. Each backend gets a table at first use, and a wider or longer one as work adds
/// up. Small calls build that one a little at a time, and meanwhile use the old one.
class GrowingTable {
 public:
  /// With so few bases, most of the work is the squaring for each bit of the exponents. Taking each word as the
  /// exponent of a further base leaves 31 squarings, and repays making those bases after a few rows for each.
  static constexpr std::size_t kMaxBasesByWords = 48;

  /// Gives the first `count` bases, or more, as one row in host memory. The backend may help to find them.
  using Bases = std::function<OwnedMatrices(Backend& backend, std::size_t count)>;

  /// `table_bytes` is as in HashOptions.
  GrowingTable(GroupLaw law, Bases bases, unsigned exponent_bits, std::optional<std::size_t> table_bytes)
      : law_(std::move(law)), bases_(std::move(bases)), exponent_bits_(exponent_bits), table_bytes_(table_bytes) {}
  GrowingTable(GroupLaw law, const OwnedMatrices& bases, unsigned exponent_bits, std::optional<std::size_t> table_bytes)
      : GrowingTable(std::move(law), [=](Backend&, std::size_t) { return bases; }, exponent_bits, table_bytes) {}

  /// out[0][r][0] = the product over k of bases[k] ^ exponents[0][r][k]. Rows may be shorter than the list of bases.
  /// A table for `expected_rows` like these is built at once, if fewer have come so far.
  void evaluate(Backend& backend, const Matrices& exponents, const Matrices& out, std::size_t expected_rows = 0);

  /// Builds a table for so many rows of full-width exponents, unless an earlier call has built one as long. From now on
  /// it serves every row of up to `bases`, and only longer ones make another table grow.
  void prepare(Backend& backend, std::size_t bases, std::size_t expected_rows);

 private:
  struct Table {
    SubsetLayout layout{};  // as planned
    std::shared_ptr<PowerTable> powers{};
  };

  /// The tables for the bases as they are, or for their powers by words.
  struct Tables {
    TablePlanner planner;
    Table ready;
    std::optional<Table> unfinished;
  };

  struct Use {
    std::optional<std::size_t> max_bytes;
    TableLoad so_far{};
    std::vector<OwnedMatrices> by_word;  // the bases to the power 2^(32 i), for the words that have been reached
    bool by_words = false;
    Tables tables;
  };

  /// What a call evaluates with.
  struct Choice {
    Table table;
    bool by_words;
  };

  /// What a call can use without waiting for one that is building.
  struct Finished {
    std::size_t prepared_bases = 0;
    Choice prepared{}, latest{};
  };

  Choice choose(Backend& backend, const TableLoad& call, std::size_t expected_rows);
  Choice advance(Use& use, Backend& backend, const TableLoad& call, std::size_t expected_rows) const;
  Finished finished_for(Backend& backend);
  void set_latest(Backend& backend, Choice choice);
  bool goes_by_words(Use& use, Backend& backend, const TableLoad& call, double rows) const;
  void grow(Use& use, Backend& backend, const TableLoad& call, double rows) const;
  [[nodiscard]] OwnedMatrices bases_of(const Use& use, Backend& backend, std::size_t count) const;
  void evaluate_with(const Table& table, Backend& backend, const Matrices& exponents, const Matrices& out) const;

  GroupLaw law_;
  Bases bases_;
  unsigned exponent_bits_;
  std::optional<std::size_t> table_bytes_;
  Cache<std::map<Backend*, Use>> uses_;
  std::atomic<std::uint32_t> advancing_process_ = 0;  // while one of its threads holds uses_
  BriefMutex finished_mutex_;
  std::map<Backend*, Finished> finished_;
};

}  // namespace hashweave
