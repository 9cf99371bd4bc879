// The matrix product modulo one prime, tile by tile.
#pragma once

#include "cpu/pair_lanes.hpp"
#include "cpu/scratch_arena.hpp"

namespace hashweave::cpu {

/// The pairs of residues whose products a lane can add up, with room for what the run before has left.
inline constexpr unsigned kResidueRun = 64;
static_assert(2LL * kResidueRun * kMaxResidue * kMaxResidue + kMaxResidue <= INT32_MAX);

/// One prime in every lane.
template <class Isa>
class PrimeLanes {
  using P = PairLanes<Isa>;
  using Lanes = typename P::Lanes;
  using Halves = typename P::Halves;
  using Floats = typename P::Floats;

 public:
  [[gnu::always_inline]] PrimeLanes(const ResidueBasis& basis, std::size_t index)
      : value_(Halves(typename P::Words{} + basis.values[index])), reciprocal_(basis.reciprocals[index] - Floats{}) {}

  /// Gives residues in the low halves. Adding 1.5 * 2^23 rounds the quotient and leaves it in the lowest bits.
  [[nodiscard, gnu::always_inline]] Lanes reduce(Lanes sum) const {
    const Floats quotient = __builtin_convertvector(sum, Floats) * reciprocal_ + 0x1.8p23F;
    return Lanes(Halves(sum) - Halves(quotient) * value_);
  }
  /// Gives residues that fill their lanes.
  [[nodiscard, gnu::always_inline]] Lanes shrink(Lanes sum) const {
    return Lanes(typename P::Words(reduce(sum)) << 16) >> 16;
  }

 private:
  Halves value_;
  Floats reciprocal_;
};

template <class Isa>
class ResidueTiles {
  using P = PairLanes<Isa>;
  using Lanes = typename P::Lanes;
  using Strip = typename P::Strip;
  using Table = typename P::Table;
  static constexpr unsigned kMaxRuns = (1U << kMaxInnerBits) / (2 * kResidueRun);

 public:
  ResidueTiles(const ProductTask& task, const ResidueBasis& basis, ScratchArena<Isa>& arena)
      : basis_(basis),
        rows_(task.rows),
        pairs_((task.inner + 1) / 2),
        row_excesses_(arena.template take<Word>(Isa::kSharesProducts ? kMaxRuns * rows_ * basis.primes : 0)) {}

  [[gnu::flatten, gnu::noinline]] void prepare_left(unsigned prime, Table left) const {
    if constexpr (Isa::kSharesProducts) {
      for_each_run([&](std::size_t run, std::size_t first, std::size_t shared, std::size_t) {
        for (std::size_t row = 0; row < rows_; ++row)
          row_excesses(prime, run)[row] = P::row_excess(left.from(row).entries + first, shared);
      });
    }
  }

  /// Calls take(row, vector, sum) for every entry of left x right.
  [[gnu::always_inline]] void multiply(unsigned prime, Table left, const Strip* right, const auto& take) const {
    Strip column_excesses[kMaxRuns];
    if constexpr (Isa::kSharesProducts) {
      for_each_run([&](std::size_t run, std::size_t first, std::size_t shared, std::size_t) {
        column_excesses[run] = P::column_excess(right + first, shared);
      });
    }
    P::template for_each_tile<1>(rows_, [&]<unsigned Rows>(Fixed<Rows>, std::size_t top) {
      Lanes sums[Rows][2] = {};
      for_each_run([&](std::size_t run, std::size_t first, std::size_t shared, std::size_t count) {
        const Pair* const entries = left.from(top).entries + first;
        if (run > 0) {
          P::template for_each_sum<Rows>(
              [&](unsigned row, unsigned v) { sums[row][v] = PrimeLanes<Isa>(basis_, prime).shrink(sums[row][v]); });
        }
        if constexpr (Isa::kSharesProducts) {
          P::add_shared_tile({entries, left.pitch}, right + first, shared, row_excesses(prime, run) + top,
                             column_excesses[run], sums);
        }
        P::add_tile({entries + shared, left.pitch}, right + first + shared, count - shared, sums);
      });
      P::template for_each_sum<Rows>([&](unsigned row, unsigned v) { take(top + row, v, sums[row][v]); });
    });
  }

 private:
  // Calls visit(run, first, shared, count) for each run of pairs. Its first `shared` pairs go to add_shared_tile().
  [[gnu::always_inline]] void for_each_run(const auto& visit) const {
    for (std::size_t run = 0, first = 0; first < pairs_; ++run, first += kResidueRun) {
      const std::size_t count = pairs_ - first < kResidueRun ? pairs_ - first : kResidueRun;
      visit(run, first, Isa::kSharesProducts ? count / P::kLanes * P::kLanes : 0, count);
    }
  }

  [[nodiscard]] Word* row_excesses(unsigned prime, std::size_t run) const {
    return row_excesses_ + (std::size_t{kMaxRuns} * prime + run) * rows_;
  }

  const ResidueBasis& basis_;
  std::size_t rows_, pairs_;
  Word* row_excesses_;  // [prime][run][row]
};

}  // namespace hashweave::cpu
