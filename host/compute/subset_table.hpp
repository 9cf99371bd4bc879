// Multi-exponentiation from tables of subset products, for the cpu and cuda backends alike.
#pragma once

#include "compute/powers.hpp"

namespace hashweave {

/// How an engine stores the entries of a table.
struct EntryForm {
  unsigned words;
  bool negates;  // as ChainEngine::negate()
};

/// The shape of a table (see chains::BitColumns) for one set of bases. Costs are in the products of an evaluation.
struct SubsetLayout {
  std::size_t bases = 0;
  unsigned window = 1;
  /// Each bit then stands for 1 or -1. Half the entries are the others' negatives, and are left out.
  bool is_signed = false;

  /// The layout with the fewest products in all, building included, whose table fits.
  static SubsetLayout choose(const GroupLaw& law, std::size_t bases, EntryForm form, const TableWork& work);

  [[nodiscard]] unsigned index_bits() const { return window - (is_signed ? 1 : 0); }
  [[nodiscard]] std::size_t groups() const { return divide_up(bases, window); }
  [[nodiscard]] std::size_t entries() const { return groups() << index_bits(); }
  [[nodiscard]] std::size_t bytes(EntryForm form) const { return entries() * form.words * sizeof(Word); }
  /// The bit columns that it takes to evaluate exponents of so many bits.
  [[nodiscard]] unsigned columns(unsigned exponent_bits) const;
  [[nodiscard]] double build_cost(const GroupLaw& law) const;
};

/// Subset products for each row of a stack of one-row matrices of bases.
class SubsetTable {
 public:
  /// Builds the whole table.
  SubsetTable(ChainEngine& engine, const Matrices& bases, SubsetLayout layout);
  /// Makes room for one set of bases, and leaves the rest to build().
  SubsetTable(ChainEngine& engine, SubsetLayout layout);

  /// As PowerTable::build. Every call must be given the same bases.
  bool build(ChainEngine& engine, const Matrices& bases, double share);

  /// The entries of one set, in the engine's memory.
  [[nodiscard]] std::span<Word> memory() const { return {entries_.get(), layout_.entries() * entry_words_}; }

  /// As Backend::multi_power. It allocates scratch_numbers() for each row.
  void evaluate(ChainEngine& engine, const Matrices& exponents, const Matrices& out) const;
  [[nodiscard]] std::size_t scratch_numbers(const Matrices& exponents) const;
  /// The first pass of evaluate(). It gives one matrix of stored numbers, with a row for each row of exponents. Column
  /// j is the product of the bases whose exponents have bit j set.
  OwnedMatrices bit_columns(ChainEngine& engine, const Matrices& exponents) const;

 private:
  /// Groups that are being built side by side. Only a single group is ever left half done.
  struct Run {
    std::size_t groups = 0;              // of all the sets together
    std::size_t filled = 1, sealed = 0;  // entries of each
    std::shared_ptr<Word> members{};     // [group][bit]: what setting that bit of the index multiplies an entry by
  };

  [[nodiscard]] chains::Grid entries_of_run(std::size_t first, std::size_t count) const;
  void start_run(ChainEngine& engine, const Matrices& bases);
  void sign_run(ChainEngine& engine) const;
  /// Returns how many steps it took. Filling an entry is one, and sealing it another.
  std::size_t advance_run(ChainEngine& engine, std::size_t steps);

  SubsetLayout layout_;
  unsigned entry_words_;
  std::shared_ptr<Word> entries_;
  std::size_t built_groups_ = 0;
  Run run_;
};

}  // namespace hashweave
