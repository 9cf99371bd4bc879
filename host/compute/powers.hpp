// Plans powers as chain programs, for the cpu and cuda backends alike.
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
  /// Turns stored numbers into their inverses, in an engine that offers signed tables.
  virtual void negate(Word* /*numbers*/, std::size_t /*count*/) {}
  /// Waits for the programs so far, and lets the operation be interrupted.
  virtual void pause() = 0;
};

/// The two numbers of ChainEngine::constants(), for a radix of 2^radix_bits.
std::vector<Word> chain_constants(const Natural& modulus, unsigned radix_bits, unsigned words);
std::vector<Word> curve_constants();

inline chains::Grid rows_of(const Matrices& view) { return {view.data, view.row_pitch, view.rows, view.matrix_pitch}; }

void multiply_pairs(ChainEngine& engine, std::size_t items, const chains::Grid& left, const chains::Grid& right,
                    const chains::Grid& target);
void set_identity(ChainEngine& engine, std::size_t items, const chains::Grid& target);
/// Runs chains::Horner for each row of `out`.
void join_by_horner(ChainEngine& engine, const chains::Grid& factors, unsigned digits, unsigned window,
                    const Matrices& exponents, const Matrices& out);

/// Stores the numbers of a stack of rows in Montgomery form.
void enter_montgomery_form(ChainEngine& engine, const Matrices& numbers, const chains::Grid& target);

/// As Backend::power. It allocates power_scratch_numbers() for each base.
void run_powers(ChainEngine& engine, const Matrices& bases, const Matrices& exponents, const Matrices& out);
std::size_t power_scratch_numbers(unsigned exponent_bits);

}  // namespace hashweave
