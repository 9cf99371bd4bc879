// Plans powers and multi-exponentiations as chain programs, for the cpu and cuda backends alike.
#pragma once

#include "compute/backend.hpp"
#include "compute/chains.hpp"
#include "compute/edwards.hpp"

namespace hashweave {

/// Runs chain programs for one GroupLaw, in the order of the calls. All pointers are in the engine's own memory.
class ChainEngine {
 public:
  virtual ~ChainEngine() = default;

  /// The words from one stored number to the next.
  [[nodiscard]] virtual unsigned words() const = 0;
  /// The chains that it takes to keep the device busy.
  [[nodiscard]] virtual std::size_t width() const = 0;
  /// Two stored numbers: 1, then the square of the Montgomery radix. On the curve both are the identity.
  [[nodiscard]] virtual const Word* constants() const = 0;
  /// Room for so many stored numbers, not initialised.
  virtual std::shared_ptr<Word> allocate(std::size_t numbers) = 0;

  virtual void run(const chains::Pairs& program) = 0;
  virtual void run(const chains::BitColumns& program) = 0;
  virtual void run(const chains::Horner& program) = 0;
  /// Brings a finished table into the form that BitColumns reads.
  virtual void seal(Word* /*entries*/, std::size_t /*count*/) {}
  /// Waits for the programs so far, and lets the operation be interrupted.
  virtual void pause() = 0;
};

/// The two numbers of ChainEngine::constants(), for a radix of 2^radix_bits.
std::vector<Word> chain_constants(const Natural& modulus, unsigned radix_bits, unsigned words);
std::vector<Word> curve_constants();

/// Stores the numbers of a stack of rows in Montgomery form.
void enter_montgomery_form(ChainEngine& engine, const Matrices& numbers, const chains::Grid& target);

/// As Backend::power. It allocates power_scratch_numbers() for each base.
void run_powers(ChainEngine& engine, const Matrices& bases, const Matrices& exponents, const Matrices& out);
std::size_t power_scratch_numbers(unsigned exponent_bits);

/// The shape of a table of subset products (see chains::BitColumns) for one set of bases.
struct SubsetLayout {
  std::size_t bases;
  unsigned window;

  /// The window with the fewest products in all, building included, whose table fits.
  static SubsetLayout choose(const GroupLaw& law, std::size_t bases, unsigned entry_words, const TableWork& work);

  [[nodiscard]] std::size_t groups() const { return divide_up(bases, window); }
  [[nodiscard]] std::size_t entries() const { return groups() << window; }
};

/// Subset products for each row of a stack of one-row matrices of bases.
class SubsetTable {
 public:
  SubsetTable(ChainEngine& engine, const Matrices& bases, SubsetLayout layout);

  /// As Backend::multi_power. It allocates about exponents.bits numbers for each row.
  void evaluate(ChainEngine& engine, const Matrices& exponents, const Matrices& out) const;
  /// The first pass of evaluate(). It gives one matrix of stored numbers, with a row for each row of exponents. Column
  /// j is the product of the bases whose exponents have bit j set.
  OwnedMatrices bit_columns(ChainEngine& engine, const Matrices& exponents) const;

  [[nodiscard]] bool outgrown_by(const GroupLaw& law, const TableWork& work) const {
    return SubsetLayout::choose(law, layout_.bases, entry_words_, work).window > layout_.window;
  }

 private:
  SubsetLayout layout_;
  unsigned entry_words_;
  std::shared_ptr<Word> entries_;
};

}  // namespace hashweave
