// What a device supplies: queues for the coding path, and blocking operations on whole arrays and on powers.
#pragma once

#include <optional>
#include <string>

#include "compute/group_law.hpp"
#include "compute/queue.hpp"
#include "compute/strided.hpp"

namespace hashweave {

enum class Operation : std::uint8_t { kAdd, kSubtract, kMultiply };
enum class Direction : std::uint8_t { kGather, kScatter };

struct Survey {
  unsigned bits;  // of the largest element
  std::optional<std::size_t> first_not_below;
};

/// What a table of powers will be used for.
struct TableWork {
  std::size_t rows;        // of exponents, over the table's life
  unsigned exponent_bits;  // at most
  std::size_t max_bytes;
  unsigned mean_bits = exponent_bits;
};

/// Precomputed powers of one list of bases.
class PowerTable {
 public:
  virtual ~PowerTable() = default;
  /// Builds about that share of the whole table, and returns whether it is finished. After an exception it is useless.
  virtual bool build(double share) = 0;
  /// out[0][r][0] = the product over k of bases[k] ^ exponents[0][r][k]. Rows may be shorter than the list of bases.
  /// The table must be finished.
  virtual void evaluate(const Matrices& exponents, const Matrices& out) const = 0;
};

/// Every call takes views in either place, has finished when it returns, and may be made from several threads.
/// No dimension is zero, and outputs overlap no input. Elements are canonical residues of at most the modulus's words,
/// and outputs have exactly that many. The modulus is any number from 2 on, and a prime for elimination.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::string description() const = 0;

  /// Shares `count` items among queues, calls the stage for each share, and waits for all that it has queued. By
  /// default the shares take turns, on queues that use the blocking operations below.
  virtual void run(std::size_t count, ItemCost cost, const Stage& stage);
  /// Roughly how many cores would be as fast. It sizes batches.
  [[nodiscard]] virtual std::size_t parallelism() const { return 1; }

  /// Not initialised.
  virtual OwnedMatrices allocate(Extent extent, unsigned bits) = 0;
  /// Between dense views of one size.
  virtual void copy(const Matrices& from, const Matrices& to) = 0;
  /// Between host memory and the backend's, either way. It takes no lock, so a stage may call it.
  virtual void copy_bytes(ByteView from, std::uint8_t* to) = 0;
  /// Within the backend's memory.
  virtual void copy(const StridedCopy& copy) = 0;
  /// Between element i of `dense` and the one `offsets[i]` words from `first`, in the backend's memory. The offsets of
  /// a scatter are distinct.
  virtual void move(Direction direction, Word* first, std::span<const std::int64_t> offsets, const Matrices& dense) = 0;
  /// Of a dense view as wide as `bound`, whose elements need not be canonical.
  virtual Survey survey(const Matrices& numbers, const Natural& bound) = 0;

  [[nodiscard]] virtual bool is_gpu() const = 0;
  /// Whether the backend's memory is host memory.
  [[nodiscard]] virtual bool keeps_on_host() const = 0;
  /// False if the address is known not to be in the backend's memory.
  virtual bool can_address(const Word* address) = 0;
  /// Waits for the caller's own work on a stream, or else on the whole device.
  virtual void wait_for(std::optional<Stream> stream) = 0;

  /// out[i] = a[i] + b[i] and so on, for stacks of 1 x 1 matrices as wide as the modulus.
  virtual void elementwise(Operation operation, const Natural& modulus, const Matrices& a, const Matrices& b,
                           const Matrices& out) = 0;

  /// For dense stacks of plain integers in host memory, each of an even number of words. `out` has those of both.
  virtual void multiply_integers(const Matrices& a, const Matrices& b, const Matrices& out) = 0;
  /// The same. The numbers become their remainders, and the quotients are as wide as they. No divisor is zero.
  virtual void divide_integers(const Matrices& numbers, const Matrices& divisors, const Matrices& quotients) = 0;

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
  ///
  /// `pivot_products`, unless its data is null, gets the product of the entries on which each matrix pivoted.
  virtual void eliminate(const Natural& modulus, const Matrices& tableaus, std::span<std::int32_t> pivots,
                         const Matrices& pivot_products) = 0;

  /// The pivots and products that eliminate() would give for fresh tableaus, which end up holding anything.
  virtual void find_pivots(const Natural& modulus, const Matrices& tableaus, std::span<std::int32_t> pivots,
                           const Matrices& pivot_products) {
    eliminate(modulus, tableaus, pivots, pivot_products);
  }

  /// out[i] = bases[i] ^ exponents[i], for stacks of 1 x 1 matrices.
  virtual void power(const GroupLaw& law, const Matrices& bases, const Matrices& exponents, const Matrices& out) = 0;

  /// out[s][r][0] = the product over k of bases[s][0][k] ^ exponents[s][r][k].
  virtual void multi_power(const GroupLaw& law, const Matrices& bases, const Matrices& exponents,
                           const Matrices& out) = 0;

  /// A table, yet to be built, for one row of bases in host memory; nullptr if none fits work.max_bytes.
  virtual std::unique_ptr<PowerTable> tabulate(const GroupLaw& law, const Matrices& bases, const TableWork& work) = 0;
  [[nodiscard]] virtual std::size_t default_table_bytes() = 0;

  /// RFC 9496's element derivation, from a stack of 512-bit numbers to a stack of encodings, both in host memory.
  virtual void map_to_curve(const Matrices& uniform, const Matrices& encodings);
  /// Of a stack of numbers below 2^255 - 19 in host memory, the first that encodes no element of ristretto255.
  virtual std::optional<std::size_t> first_invalid_point(const Matrices& encodings);
};

/// As Backend::run, for a stage that has no work to do on a whole share.
inline void run_in_slices(Backend& backend, std::size_t count, ItemCost cost, const Stage& stage) {
  backend.run(count, cost, [&](Queue& queue, Range share) {
    queue.split(share.count, cost.bytes,
                [&](Queue& slice_queue, Range slice) { stage(slice_queue, {share.first + slice.first, slice.count}); });
  });
}

/// Each number of a dense view to one power, as a stack of 1 x 1 matrices in host memory.
inline OwnedMatrices raise_all(Backend& backend, const GroupLaw& law, const Matrices& bases, const Natural& exponent) {
  OwnedMatrices powers = OwnedMatrices::on_host(bases.one_by_one(), law.bits());
  if (powers.count == 0) return powers;
  backend.power(law, bases.one_by_one(),
                Matrices::dense(exponent.words().data(), {}, exponent.bits()).repeated(powers.count), powers);
  return powers;
}

}  // namespace hashweave
