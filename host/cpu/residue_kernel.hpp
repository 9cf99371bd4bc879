// The matrix product through residues modulo primes of 13 bits. A term costs one 16-bit product for each prime. The
// conversions in and out are matrix products too, and run on the same loop.
#pragma once

#include "cpu/residue_tiles.hpp"

namespace hashweave::cpu {

template <class Isa>
class ResidueKernel {
  using P = PairLanes<Isa>;
  using Lanes = typename P::Lanes;
  using Words = typename P::Words;
  using Strip = typename P::Strip;
  using Table = typename P::Table;
  static constexpr unsigned kLanes = P::kLanes;
  static constexpr unsigned kStrip = 2 * kLanes;
  static_assert(kMaxStrip % kStrip == 0);

  using Prime = PrimeLanes<Isa>;

  // The pairs of residues times signed limbs of 16 bits that a lane can add up, with room for what the run before left.
  static constexpr unsigned kLimbRun = 8;
  static_assert(2LL * kLimbRun * kMaxResidue * 0x8000 + 0xFFFF <= INT32_MAX);

 public:
  static std::size_t scratch_bytes(const ProductTask& task, const ResidueBasis& basis) {
    return ResidueKernel(task, basis, nullptr).arena_.used();
  }

  static void run(const ProductTask& task, const ResidueBasis& basis, void* scratch) {
    ResidueKernel(task, basis, scratch).multiply();
  }

 private:
  ResidueKernel(const ProductTask& task, const ResidueBasis& basis, void* scratch)
      : task_(task),
        basis_(basis),
        term_pairs_((task.inner + 1) / 2),
        prime_pairs_((basis.primes + 1) / 2),
        // The pitches are odd, so that the primes do not all fall on the same cache sets.
        left_pitch_((task.rows * term_pairs_ / kLanes + 1) | 1),
        right_pitch_(term_pairs_ | 1),
        result_pitch_((prime_pairs_ + kCorrectionPairs) | 1),
        arena_(scratch),
        left_(arena_.template take<Lanes>(basis.primes * left_pitch_)),
        right_(arena_.template take<Strip>(basis.primes * right_pitch_)),
        results_(arena_.template take<Strip>(task.rows * result_pitch_)),
        words_(arena_.template take<Strip>(basis.signed_words)),
        addends_(arena_.template take<Strip>(basis.signed_words + 1)),
        tiles_(task, basis, arena_) {}

  void multiply() const {
    convert_left();
    for (unsigned prime = 0; prime < basis_.primes; ++prime) tiles_.prepare_left(prime, left_residues(prime));
    for (unsigned word = 0; word <= basis_.signed_words; ++word) addends_[word] = {};
    for (std::size_t column = 0; column < task_.columns; column += kStrip) {
      std::size_t offsets[kStrip];
      find_columns(column, task_.right, offsets);
      convert_right(offsets);
      for (unsigned prime = 0; prime < basis_.primes; ++prime) multiply_residues(prime);
      find_columns(column, task_.out, offsets);
      for (std::size_t row = 0; row < task_.rows; ++row) recombine(row, offsets);
    }
  }

  // Lanes past the last column repeat it.
  void find_columns(std::size_t first, const Operand& operand, std::size_t (&offsets)[kStrip]) const {
    for (unsigned i = 0; i < kStrip; ++i)
      offsets[i] = (first + i < task_.columns ? first + i : task_.columns - 1) * operand.words;
  }

  // Rows are too far apart for the processor to see where the next read will be.
  [[gnu::always_inline]] static void prefetch(const Word* row, const std::size_t* offsets, unsigned words) {
    for (std::size_t at = offsets[0]; at < offsets[kStrip - 1] + words + 15; at += 16) __builtin_prefetch(row + at);
  }

  // Converts the numbers at two lists of offsets, and writes each prime's pairs of residues, `pitch` vectors apart.
  [[gnu::flatten, gnu::noinline]] void convert(const Operand& operand, const Conversion& conversion, const Word* first,
                                               const Word* second, const std::size_t* first_offsets,
                                               const std::size_t* second_offsets, Lanes* __restrict target,
                                               std::size_t pitch) const {
    const unsigned words = (operand.bits + 31) / 32;
    Strip* __restrict const limbs = words_;
    // Flipping its top bit makes a limb signed. Each sum starts from what the flips take away.
    for (unsigned v = 0; v < 2; ++v) {
      P::load(v == 0 ? first : second, v == 0 ? first_offsets : second_offsets, words,
              [&](unsigned word, Lanes lanes) { limbs[word].vectors[v] = Lanes(Words(lanes) ^ 0x8000'8000); });
    }
    const ResidueBasis basis = basis_;
    const std::int32_t* const flips = conversion.flips + std::size_t{words - 1} * basis.primes;
    const Table powers{conversion.powers, basis.signed_words};
    P::template for_each_tile<1>(basis.primes, [&]<unsigned Rows>(Fixed<Rows>, std::size_t prime) {
      Lanes sums[Rows][2];
      P::template for_each_sum<Rows>([&](unsigned row, unsigned v) { sums[row][v] = Lanes{} + flips[prime + row]; });
      P::template add_runs<kLimbRun>(powers.from(prime), limbs, words, sums, [&](unsigned row, unsigned, Lanes sum) {
        return Prime(basis, prime + row).shrink(sum);
      });
      HASHWEAVE_UNROLLED
      for (unsigned row = 0; row < Rows; ++row) {
        const Prime own(basis, prime + row);
        target[(prime + row) * pitch] = P::pair(own.reduce(sums[row][0]), own.reduce(sums[row][1]));
      }
    });
  }

  // The lanes run through the pairs of one row after another. An odd last term is paired with itself.
  void convert_left() const {
    const Operand& left = task_.left;
    std::size_t row = 0;
    std::size_t term = 0;
    for (Lanes* target = left_; row < task_.rows; ++target) {
      std::size_t even[kLanes];
      std::size_t odd[kLanes];
      for (unsigned lane = 0; lane < kLanes; ++lane) {
        even[lane] = row < task_.rows ? row * left.row_pitch + term * left.words : 0;
        odd[lane] = even[lane] + (term + 1 < task_.inner ? left.words : 0);
        term += 2;
        if (term < task_.inner) continue;
        term = 0;
        ++row;
      }
      convert(left, basis_.left, left.data, left.data, even, odd, target, left_pitch_);
    }
  }

  // An odd last term is paired with zero.
  void convert_right(const std::size_t* offsets) const {
    const Operand& right = task_.right;
    for (std::size_t term = 0; term < task_.inner; term += 2) {
      const Word* const first = right.data + term * right.row_pitch;
      const Word* const second = term + 1 < task_.inner ? first + right.row_pitch : first;
      for (unsigned v = 0; v < 2; ++v) {
        if (term + 2 + v < task_.inner) prefetch(first + (2 + v) * right.row_pitch, offsets, right.words);
        const std::size_t* const own = offsets + std::size_t{v} * kLanes;
        convert(right, basis_.right, first, second, own, own, &right_[term / 2].vectors[v], 2 * right_pitch_);
      }
    }
    for (unsigned prime = 0; task_.inner % 2 == 1 && prime < basis_.primes; ++prime) {
      for (Lanes& last : right_[prime * right_pitch_ + term_pairs_ - 1].vectors) last &= 0xFFFF;
    }
  }

  [[nodiscard]] Table left_residues(unsigned prime) const {
    return {reinterpret_cast<const Pair*>(left_ + prime * left_pitch_), term_pairs_};
  }

  // A lane of the results holds the residues for two successive primes.
  [[gnu::flatten, gnu::noinline]] void multiply_residues(unsigned index) const {
    Strip* __restrict const results = results_ + index / 2;
    const std::size_t pitch = result_pitch_;
    const Prime prime(basis_, index);
    tiles_.multiply(index, left_residues(index), right_ + index * right_pitch_,
                    [&](std::size_t row, unsigned v, Lanes sum) {
                      Lanes& result = results[row * pitch].vectors[v];
                      result = index % 2 == 0 ? prime.reduce(sum) : P::pair(result, prime.reduce(sum));
                    });
  }

  // Sums too long for a lane, as low + 2^16 high. A carry is under 2^23, and there is room to add it to `low`: the
  // last run has the laps or the quotient, which are under 2^11, or else the upper limbs of 2^32 / prime, which are
  // tiny.
  template <unsigned Rows>
  struct LongSums {
    static_assert(((2LL * kLimbRun - 1) * kMaxResidue + (1 << kQuotientSplit)) * 0x8000 + (1 << 23) <= INT32_MAX);

    Lanes low[Rows][2] = {};
    Lanes high[Rows][2] = {};

    [[gnu::always_inline]] LongSums(Table limbs, const Strip* terms, std::size_t pairs) {
      P::template add_runs<kLimbRun>(limbs, terms, pairs, low, [&](unsigned row, unsigned v, Lanes sum) {
        high[row][v] += sum >> 16;
        return sum & 0xFFFF;
      });
    }

    // Gives the row's limb in the low halves, and moves the carry on to the next row.
    [[gnu::always_inline]] Lanes limb(unsigned row, unsigned v, Lanes& carry) const {
      const Lanes sum = low[row][v] + carry;
      carry = high[row][v] + (sum >> 16);
      return sum;
    }
  };

  // The integer part of bias / 2^16 + the terms times fractions of two limbs.
  [[gnu::flatten, gnu::noinline]] static Strip whole_part(Table fractions, const Strip* terms, std::size_t pairs,
                                                          std::int32_t bias) {
    const LongSums<2> sums(fractions, terms, pairs);
    Strip whole{};
    for (unsigned v = 0; v < 2; ++v) {
      sums.limb(0, v, whole.vectors[v]);
      whole.vectors[v] += bias;
      sums.limb(1, v, whole.vectors[v]);
    }
    return whole;
  }

  // The terms times their constants, plus the addends, in two's complement.
  [[gnu::flatten, gnu::noinline]] void add_up_words(Table limbs, const Strip* terms) const {
    Strip* __restrict const words = words_;
    const Strip* __restrict const addends = task_.accumulate ? addends_ : nullptr;
    Lanes carries[2] = {};
    // The tiles are shorter here, since each sum has two parts.
    P::template for_each_tile<2, Isa::kTileRows - 2>(
        2 * basis_.signed_words, [&]<unsigned Rows>(Fixed<Rows>, std::size_t first) {
          LongSums<Rows> sums(limbs.from(first), terms, prime_pairs_ + kCorrectionPairs);
          if (addends != nullptr) {
            P::template for_each_sum<Rows>([&](unsigned row, unsigned v) {
              const Words addend = Words(addends[(first + row) / 2].vectors[v]);
              sums.low[row][v] += Lanes(row % 2 == 0 ? addend & 0xFFFF : addend >> 16);
            });
          }
          P::template for_each_sum<Rows / 2>([&](unsigned word, unsigned v) {
            const Lanes low = sums.limb(2 * word, v, carries[v]);
            words[first / 2 + word].vectors[v] = P::pair(low, sums.limb(2 * word + 1, v, carries[v]));
          });
        });
  }

  // Loads what the output holds, and gives the top bits of it.
  [[gnu::flatten, gnu::noinline]] Strip load_addends(const Word* out, const std::size_t* offsets) const {
    const Strip* const upper = addends_ + basis_.addend_shift / 32;
    const unsigned shift = basis_.addend_shift % 32;
    Strip top{};
    for (unsigned v = 0; v < 2; ++v) {
      P::load(out, offsets + std::size_t{v} * kLanes, task_.out.words,
              [&](unsigned word, Lanes lanes) { addends_[word].vectors[v] = lanes; });
      top.vectors[v] = Lanes(Words(upper[0].vectors[v]) >> shift | Words(upper[1].vectors[v]) << 1 << (31 - shift));
    }
    return top;
  }

  // ResidueBasis describes the terms. The quotient is never too low. It is one too high only for a result just under
  // the modulus, which then comes out negative.
  [[gnu::flatten, gnu::noinline]] void recombine(std::size_t row, const std::size_t* offsets) const {
    Strip* const terms = results_ + row * result_pitch_;
    Word* const out = task_.out.data + row * task_.out.row_pitch;
    if (row + 1 < task_.rows) prefetch(out + task_.out.row_pitch, offsets, task_.out.words);
    const Table constants{basis_.recombination, prime_pairs_ + kCorrectionPairs};
    const Strip addend = task_.accumulate ? load_addends(out, offsets) : Strip{};
    // A fraction is off by 2^-33 at most, and a term is under 2^12. The error counts in units of 2^-16.
    const auto error = static_cast<std::int32_t>(prime_pairs_ / 16 + 2);
    const Strip laps = whole_part(constants, terms, prime_pairs_, error);
    for (unsigned v = 0; v < 2; ++v) terms[prime_pairs_].vectors[v] = P::pair(laps.vectors[v], addend.vectors[v]);
    // The addend's lower bits are worth under 2^-11 of the modulus.
    Strip quotient = whole_part(constants.from(2), terms, prime_pairs_ + 1, error + (task_.accumulate ? 32 : 0));
    const Strip& top = words_[basis_.signed_words - 1];
    while (true) {
      for (unsigned v = 0; v < 2; ++v) {
        terms[prime_pairs_ + 1].vectors[v] =
            P::pair(quotient.vectors[v] & ((1 << kQuotientSplit) - 1), quotient.vectors[v] >> kQuotientSplit);
      }
      add_up_words(constants.from(4), terms);
      if (!P::any_negative(top.vectors[0] | top.vectors[1])) break;
      for (unsigned v = 0; v < 2; ++v) quotient.vectors[v] += top.vectors[v] >> 31;
    }
    for (unsigned v = 0; v < 2; ++v) {
      P::store(out, offsets + std::size_t{v} * kLanes, task_.out.words,
               [&](unsigned word) { return words_[word].vectors[v]; });
    }
  }

  const ProductTask& task_;
  const ResidueBasis& basis_;
  std::size_t term_pairs_, prime_pairs_;
  std::size_t left_pitch_, right_pitch_, result_pitch_;
  ScratchArena<Isa> arena_;
  Lanes* left_;     // [prime][row][pair of terms], with a Pair in each lane
  Strip* right_;    // [prime][pair of terms]
  Strip* results_;  // [row][pair of primes, and then the corrections]
  Strip* words_;
  Strip* addends_;
  ResidueTiles<Isa> tiles_;
};

template <class Isa>
consteval ResidueKernels make_residue_kernels() {
  return {2 * PairLanes<Isa>::kLanes, ResidueKernel<Isa>::scratch_bytes, ResidueKernel<Isa>::run};
}

}  // namespace hashweave::cpu
