#pragma once

#include "compute/backend.hpp"

namespace hashweave {

/// The reduced echelon form of some rows modulo a prime, which tells whether further rows are independent of them.
///
/// Each row is read as an equation, row . x = 0, and is solved for one unknown. The table gives each such unknown in
/// terms of those that are still free, so it has at most a quarter of the entries of a square. An uncoded block's
/// equation only says that its unknown is zero, and takes no row.
class Echelon {
 public:
  Echelon(std::size_t columns, unsigned prime_bits);

  enum class Role : std::uint8_t { kFree, kZero, kSolved };
  [[nodiscard]] Role role(std::size_t column) const;
  /// Where a free column stands among the free ones.
  [[nodiscard]] std::size_t position(std::size_t column) const { return places_[column]; }
  [[nodiscard]] std::size_t free_count() const { return free_.size(); }
  [[nodiscard]] std::size_t rank() const { return places_.size() - free_.size(); }
  /// The columns that rows were solved for, in the order in which those rows came.
  [[nodiscard]] std::span<const Word> solved() const { return solved_; }

  /// Adds the row that has a 1 in this free column, and zeros elsewhere.
  void add_unit(std::size_t column);
  /// Adds the rows of one matrix, and returns whether each was independent of all before it.
  std::vector<bool> add(Backend& backend, const Natural& prime, const Matrices& rows);

  /// What the rows say about the free unknowns. They are independent of this form's rows exactly if these are of each
  /// other. Requires a free column.
  [[nodiscard]] OwnedMatrices reduced(Backend& backend, const Natural& prime, const Matrices& rows) const;
  /// Adds the rows whose reduced forms went into `extension`. If it fails, this form must be dropped.
  void absorb(Backend& backend, const Natural& prime, const Echelon& extension);

  [[nodiscard]] std::size_t bytes() const;
  [[nodiscard]] std::vector<Word> to_words() const;
  static Echelon from_words(std::span<const Word> words, unsigned prime_bits);
  static std::size_t max_words(std::size_t columns, unsigned prime_bits);

 private:
  [[nodiscard]] Matrices table() const { return storage_.row_range(0, solved_.size()).column_range(0, free_.size()); }
  void merge(Backend& backend, const Natural& prime, const Matrices& rows, std::span<const std::int32_t> pivots);
  void retire(std::size_t column, Role role);

  std::vector<Word> free_, solved_;
  std::vector<Word> places_;  // for each column, its position, or a mark of its role
  OwnedMatrices storage_;     // the table, with spare rows and columns
};

}  // namespace hashweave
