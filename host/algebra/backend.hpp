// The batched operations that a device supplies. Everything above them is written once.
#pragma once

#include <optional>
#include <string>

#include "algebra/matrices.hpp"
#include "hashweave/natural.hpp"

namespace hashweave {

/// In a list of pivots: the row has none.
inline constexpr std::int32_t kNoPivot = -1;

/// What a table of powers will be used for.
struct TableWork {
  std::size_t rows;  // of exponents, over the table's life
  unsigned exponent_bits;
  std::size_t max_bytes;
};

/// Precomputed powers of one list of bases.
class PowerTable {
 public:
  virtual ~PowerTable() = default;
  /// out[0][r][0] = the product over k of bases[k] ^ exponents[0][r][k].
  virtual void evaluate(const Matrices& exponents, const Matrices& out) const = 0;
  /// Whether a new table, built for `work`, would be a faster one.
  [[nodiscard]] virtual bool outgrown_by(const TableWork& work) const = 0;
};

/// Every operation takes views in either place, has finished when it returns, and may be called from several threads.
/// No dimension is zero, and outputs overlap no input. Elements are canonical residues of at most the modulus's words,
/// and outputs have exactly that many. The modulus is prime, and odd for the three kinds of power.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::string description() const = 0;

  /// Not initialised.
  virtual OwnedMatrices allocate(Extent extent, unsigned bits) = 0;
  /// Between dense views of one size.
  virtual void copy(const Matrices& from, const Matrices& to) = 0;
  /// Element i of `to` becomes element positions[i] of `from`. Both are dense.
  virtual void gather(const Matrices& from, std::span<const std::uint64_t> positions, const Matrices& to) = 0;

  /// Row r of the dense, one-word `out`, counted through the stack, gets the Philox4x32-10 stream keyed by seeds[r].
  virtual void random_words(std::span<const std::uint64_t> seeds, const Matrices& out) = 0;

  /// out = left x right, or out += left x right.
  virtual void product(const Natural& modulus, const Matrices& left, const Matrices& right, const Matrices& out,
                       bool accumulate) = 0;

  /// Gauss-Jordan elimination in place, by exchange steps, which can be resumed. Row i of a dense tableau says what
  /// value i is in terms of the columns' unknowns; `pivots` has an entry for each row of the stack.
  ///
  /// Each row with kNoPivot takes, in order, its first nonzero column j that is no row's pivot. The step solves the row
  /// for unknown j and substitutes that in all other rows: row i then stands for unknown j, and column j for value i.
  /// A row that finds no column depends on those with pivots. For a nonsingular matrix, entry (i, pivots[k]) ends as
  /// entry (pivots[i], k) of the inverse.
  virtual void eliminate(const Natural& modulus, const Matrices& tableaus, std::span<std::int32_t> pivots) = 0;

  /// out[i] = bases[i] ^ exponents[i], for stacks of 1 x 1 matrices.
  virtual void power(const Natural& modulus, const Matrices& bases, const Matrices& exponents, const Matrices& out) = 0;

  /// out[s][r][0] = the product over k of bases[s][0][k] ^ exponents[s][r][k].
  virtual void multi_power(const Natural& modulus, const Matrices& bases, const Matrices& exponents,
                           const Matrices& out) = 0;

  /// For the one row of `bases`; nullptr if no table fits work.max_bytes.
  virtual std::unique_ptr<PowerTable> tabulate(const Natural& modulus, const Matrices& bases,
                                               const TableWork& work) = 0;
  [[nodiscard]] virtual std::size_t default_table_bytes() = 0;
};

}  // namespace hashweave
