// The matrix product through residues modulo primes of one limb. A term then costs about two products a limb rather
// than one for each pair of limbs. The conversions in and out are small matrix products, on the same loop.
#pragma once

#include "cpu/barrett_kernel.hpp"

namespace hashweave::cpu {

/// `TileRows` by `Vectors` sums, twice as many if products come in halves, must fit the instruction set's registers.
template <class Isa, unsigned TileRows, unsigned Vectors>
class ResidueKernel {
  using L = Limbs<Isa>;
  using Limb = typename Isa::Limb;
  using Sum = typename Isa::Sum;
  static constexpr unsigned kBits = Isa::kBits;
  static constexpr unsigned kLanes = Isa::kLanes;
  static constexpr unsigned kStrip = Vectors * kLanes;
  static constexpr unsigned kUsualLimbs = (258 + kBits - 1) / kBits;

  /// One limb, or one residue, of kStrip adjacent numbers.
  struct Strip {
    Limb vectors[Vectors];
  };

 public:
  static std::size_t scratch_bytes(const ProductTask& task) { return ResidueKernel(task, nullptr).carver_.used(); }

  static void run(const ProductTask& task, void* scratch) {
    ResidueKernel kernel(task, scratch);
    if (task.barrett.limbs == kUsualLimbs) return kernel.multiply(Fixed<kUsualLimbs>());
    kernel.multiply(task.barrett.limbs);
  }

 private:
  ResidueKernel(const ProductTask& task, void* scratch)
      : task_(task),
        basis_(*task.basis),
        left_pitch_((task.inner + kStrip - 1) / kStrip * kStrip),
        // Odd pitches, so that the primes do not all fall on the same cache sets.
        left_prime_pitch_(task.rows * left_pitch_ | kStrip),
        right_pitch_(task.inner | 1),
        sum_count_(task.barrett.limbs + kResidueQuotientLimbs),
        carver_(scratch),
        left_(carver_.template take<std::uint64_t>(basis_.primes * left_prime_pitch_)),
        right_(carver_.template take<Strip>(basis_.primes * right_pitch_)),
        results_(carver_.template take<Strip>(task.rows * (basis_.primes + 1))),
        limbs_(carver_.template take<Strip>(task.barrett.limbs)),
        split_(carver_.template take<Limb>(task.barrett.limbs)),
        sums_(carver_.template take<Sum>(std::size_t{Vectors} * sum_count_)),
        barrett_(task, carver_) {}

  void multiply(auto limbs) {
    barrett_.prepare();
    const unsigned primes = basis_.primes;
    for (std::size_t row = 0; row < task_.rows; ++row) {
      for (std::size_t term = 0; term < task_.inner; term += kStrip) {
        convert(task_.left, row, term, task_.inner, basis_.left, limbs, left_ + row * left_pitch_ + term,
                left_prime_pitch_);
      }
    }
    for (std::size_t column = 0; column < task_.columns; column += kStrip) {
      for (std::size_t term = 0; term < task_.inner; ++term) {
        convert(task_.right, term, column, task_.columns, basis_.right, limbs,
                reinterpret_cast<std::uint64_t*>(right_ + term), right_pitch_ * kStrip);
      }
      for (unsigned prime = 0; prime < primes; ++prime) multiply_residues(prime);
      for (std::size_t row = 0; row < task_.rows; ++row) recombine(row, column, limbs);
    }
  }

  // Calls take(row, vector, low, high) with the sum over the terms of matrix[row][term] * strips[term].
  [[gnu::always_inline]] static void times_strips(const std::uint64_t* matrix, std::size_t pitch, std::size_t rows,
                                                  const Strip* strips, std::size_t terms, const auto& take) {
    std::size_t row = 0;
    for (; row + TileRows <= rows; row += TileRows) tile<TileRows>(matrix, pitch, row, strips, terms, take);
    for (; row < rows; ++row) tile<1>(matrix, pitch, row, strips, terms, take);
  }

  template <unsigned Rows>
  [[gnu::always_inline]] static void tile(const std::uint64_t* matrix, std::size_t pitch, std::size_t row,
                                          const Strip* strips, std::size_t terms, const auto& take) {
    Sum low[Rows][Vectors] = {};
    Sum high[Rows][Vectors] = {};
    const std::uint64_t* entries = matrix + row * pitch;
    const Strip* const end = strips + terms;
    do {
      Limb multiplier[Rows];
      HASHWEAVE_UNROLLED
      for (unsigned r = 0; r < Rows; ++r) multiplier[r] = Isa::broadcast(entries[r * pitch]);
      HASHWEAVE_UNROLLED
      for (unsigned v = 0; v < Vectors; ++v) {
        const Limb limb = Isa::in_register(strips->vectors[v]);
        HASHWEAVE_UNROLLED
        for (unsigned r = 0; r < Rows; ++r) {
          low[r][v] = Isa::add_low(low[r][v], multiplier[r], limb);
          high[r][v] = Isa::add_high(high[r][v], multiplier[r], limb);
        }
      }
      ++entries;
    } while (++strips != end);
    HASHWEAVE_UNROLLED
    for (unsigned r = 0; r < Rows; ++r) {
      HASHWEAVE_UNROLLED
      for (unsigned v = 0; v < Vectors; ++v) take(row + r, v, low[r][v], high[r][v]);
    }
  }

  // (low + R high) / R^2 mod the prime. Two Montgomery steps leave under the prime plus 2^9, which fits a limb.
  [[gnu::always_inline]] static Limb residue(Sum low, Sum high, Limb prime, Limb negated_inverse) {
    for (int step = 0; step < 2; ++step, high = Sum{}) {
      const Limb quotient = L::low(Isa::add_low(Sum{}, static_cast<Limb>(low), negated_inverse));
      low = Isa::add_high(high + (Isa::add_low(low, quotient, prime) >> kBits), quotient, prime);
    }
    return static_cast<Limb>(low);
  }

  // The residues of a strip of a row, from number `first` on. Lanes past `end` get those of some other number.
  [[gnu::flatten, gnu::noinline]] void convert(const Operand& operand, std::size_t row, std::size_t first,
                                               std::size_t end, const std::uint64_t* weights, auto limbs,
                                               std::uint64_t* __restrict target, std::size_t pitch) const {
    Limb* __restrict const split = split_;
    Strip* __restrict const strips = limbs_;
    for (unsigned v = 0; v < Vectors; ++v, first += kLanes) {
      if (first < end)
        L::load_row(operand.data + row * operand.row_pitch + first * operand.words, operand.words,
                    L::lanes_before(first, end), split, limbs);
      for (unsigned i = 0; i < limbs; ++i) strips[i].vectors[v] = split[i];
    }
    const std::uint64_t* __restrict const values = basis_.values;
    const std::uint64_t* __restrict const inverses = basis_.negated_inverses;
    times_strips(weights, limbs, basis_.primes, strips, limbs, [&](std::size_t prime, unsigned v, Sum low, Sum high) {
      *reinterpret_cast<Limb*>(target + prime * pitch + std::size_t{v} * kLanes) =
          residue(low, high, Isa::broadcast(values[prime]), Isa::broadcast(inverses[prime]));
    });
  }

  [[gnu::flatten, gnu::noinline]] void multiply_residues(unsigned prime) const {
    const Limb value = Isa::broadcast(basis_.values[prime]);
    const Limb inverse = Isa::broadcast(basis_.negated_inverses[prime]);
    Strip* const results = results_ + prime;
    const std::size_t pitch = basis_.primes + 1;
    times_strips(left_ + prime * left_prime_pitch_, left_pitch_, task_.rows, right_ + prime * right_pitch_, task_.inner,
                 [&](std::size_t row, unsigned v, Sum low, Sum high) {
                   results[row * pitch].vectors[v] = residue(low, high, value, inverse);
                 });
  }

  // The sum of residue / prime is an integer plus under a half, and says how many times M must be taken off.
  void recombine(std::size_t row, std::size_t column, auto limbs) {
    const unsigned primes = basis_.primes;
    const unsigned sum_count = limbs + kResidueQuotientLimbs;
    Strip* const residues = results_ + row * (primes + 1);
    Sum* __restrict const sums = sums_;
    times_strips(basis_.estimate, 0, 1, residues, primes, [&](std::size_t, unsigned v, Sum low, Sum high) {
      residues[primes].vectors[v] =
          static_cast<Limb>((high + (low >> kBits) + (std::uint64_t{1} << (kBits - 4))) >> (kBits - 2));
      sums[v * sum_count] = sums[v * sum_count + limbs + 1] = Sum{};
    });
    times_strips(basis_.recombination, primes + 1, limbs, residues, primes + 1,
                 [&](std::size_t limb, unsigned v, Sum low, Sum high) {
                   sums[v * sum_count + limb] += low;
                   sums[v * sum_count + limb + 1] = high;
                 });
    for (unsigned v = 0; v < Vectors && column < task_.columns; ++v, column += kLanes) {
      barrett_.reduce_and_store(sums + v * sum_count,
                                task_.out.data + row * task_.out.row_pitch + column * task_.out.words,
                                L::lanes_before(column, task_.columns), limbs, Fixed<kResidueQuotientLimbs>());
    }
  }

  const ProductTask& task_;
  const ResidueBasis& basis_;
  std::size_t left_pitch_, left_prime_pitch_, right_pitch_;
  unsigned sum_count_;
  ScratchArena<Isa> carver_;
  std::uint64_t* left_;  // [prime][row][term]
  Strip* right_;         // [prime][term]
  Strip* results_;       // [row][prime], and then the estimate
  Strip* limbs_;
  Limb* split_;
  Sum* sums_;
  BarrettKernel<Isa> barrett_;
};

}  // namespace hashweave::cpu
