// The matrix product limb by limb: vectors run along the columns, and each output is reduced once.
#pragma once

#include <type_traits>

#include "cpu/barrett_kernel.hpp"

namespace hashweave::cpu {

/// `TileRows` rows by kTileLimbs limbs of sums must fit the instruction set's registers.
template <class Isa, unsigned TileRows>
class ProductKernel {
  using L = Limbs<Isa>;
  using Limb = typename Isa::Limb;
  using Sum = typename Isa::Sum;
  static constexpr unsigned kBits = Isa::kBits;
  static constexpr unsigned kLanes = Isa::kLanes;
  static constexpr unsigned kTileLimbs = 5;
  // A multiplier may be wider than a limb, up to a word, so a 32-bit coefficient is never split.
  using Multiplier = std::conditional_t<(kBits > 32), std::uint64_t, std::uint32_t>;
  static constexpr unsigned kLoneMultiplierBits = kBits > 32 ? kBits : 32;

  // The sizes for which the loops are unrolled: a 257-bit modulus, with 32-bit or full-width multipliers.
  static constexpr unsigned limbs_for(unsigned bits) { return (bits + kBits - 1) / kBits; }
  static constexpr unsigned kUsualLimbs = limbs_for(258);
  static constexpr unsigned kNarrowQuotient = limbs_for(32 + kMaxInnerBits + 4);
  static constexpr unsigned kWideQuotient = limbs_for(257 + kMaxInnerBits + 4);

 public:
  static std::size_t scratch_bytes(const ProductTask& task, const Barrett& barrett) {
    return ProductKernel(task, barrett, nullptr).carver_.used();
  }

  static void run(const ProductTask& task, const Barrett& barrett, void* scratch) {
    ProductKernel kernel(task, barrett, scratch);
    if (barrett.limbs == kUsualLimbs && barrett.quotient_limbs == kNarrowQuotient) {
      kernel.multiply(Fixed<kUsualLimbs>(), Fixed<kNarrowQuotient>());
    } else if (barrett.limbs == kUsualLimbs && barrett.quotient_limbs == kWideQuotient) {
      kernel.multiply(Fixed<kUsualLimbs>(), Fixed<kWideQuotient>());
    } else if (barrett.limbs == kUsualLimbs) {
      kernel.multiply(Fixed<kUsualLimbs>(), barrett.quotient_limbs);
    } else {
      kernel.multiply(barrett.limbs, barrett.quotient_limbs);
    }
  }

 private:
  ProductKernel(const ProductTask& task, const Barrett& barrett, void* scratch)
      : task_(task),
        planes_(task.left.bits <= kLoneMultiplierBits ? 1 : limbs_for(task.left.bits)),
        groups_((barrett.limbs + kTileLimbs - 1) / kTileLimbs),
        sum_count_(groups_ * kTileLimbs + barrett.quotient_limbs + 2),
        carver_(scratch),
        left_(carver_.template take<Multiplier>(task.rows * task.inner * planes_)),
        panel_(carver_.template take<Limb>(task.inner * groups_ * kTileLimbs)),
        sums_(carver_.template take<Sum>(std::size_t{TileRows} * sum_count_)),
        limbs_(carver_.template take<Limb>(sum_count_)),
        barrett_(task, barrett, carver_) {}

  void multiply(auto limbs, auto quotient_limbs) {
    barrett_.prepare();
    split_left();
    for (std::size_t column = 0; column < task_.columns; column += kLanes) {
      const unsigned lanes = L::lanes_before(column, task_.columns);
      load_panel(column, lanes, limbs);
      std::size_t row = 0;
      for (; row + TileRows <= task_.rows; row += TileRows)
        finish_rows<TileRows>(row, column, lanes, limbs, quotient_limbs);
      for (; row < task_.rows; ++row) finish_rows<1>(row, column, lanes, limbs, quotient_limbs);
    }
  }

  // left_[row][plane][term]
  void split_left() {
    const Operand& left = task_.left;
    const unsigned width = planes_ == 1 ? kLoneMultiplierBits : kBits;
    for (std::size_t row = 0; row < task_.rows; ++row) {
      for (unsigned plane = 0; plane < planes_; ++plane) {
        const unsigned word = plane * kBits / 32;
        const unsigned shift = plane * kBits % 32;
        const Word* source = left.data + row * left.row_pitch + word;
        Multiplier* const target = left_ + (row * planes_ + plane) * task_.inner;
        for (std::size_t term = 0; term < task_.inner; ++term, source += left.words) {
          std::uint64_t value = (std::uint64_t{word + 1 < left.words ? source[1] : 0} << 32 | source[0]) >> shift;
          if (shift + width > 64 && word + 2 < left.words) value |= std::uint64_t{source[2]} << (64 - shift);
          target[term] = static_cast<Multiplier>(value & ((std::uint64_t{1} << width) - 1));
        }
      }
    }
  }

  // panel_[group][term][limb]
  [[gnu::flatten]] void load_panel(std::size_t column, unsigned lanes, auto limbs) {
    const Operand right = task_.right;
    const std::size_t inner = task_.inner;
    Limb* __restrict const split = limbs_;
    Limb* __restrict const panel = panel_;
    for (std::size_t term = 0; term < inner; ++term) {
      Word* const start = right.data + term * right.row_pitch + column * right.words;
      // Rows are too far apart for the hardware to see the stream.
      for (unsigned word = 0; word < kLanes * right.words; word += 16) {
        __builtin_prefetch(start + std::size_t{kLanes} * right.words + word, 0, 2);
      }
      L::load_row(start, right.words, lanes, split, limbs);
      for (unsigned i = 0; i < (limbs + kTileLimbs - 1) / kTileLimbs * kTileLimbs; ++i) {
        panel[(i / kTileLimbs * inner + term) * kTileLimbs + i % kTileLimbs] = i < limbs ? split[i] : Limb{};
      }
    }
  }

  template <unsigned Rows>
  void finish_rows(std::size_t row, std::size_t column, unsigned lanes, auto limbs, auto quotient_limbs) {
    const unsigned sum_count = (limbs + kTileLimbs - 1) / kTileLimbs * kTileLimbs + quotient_limbs + 2;
    for (unsigned i = 0; i < Rows * sum_count; ++i) sums_[i] = Sum{};
    // Whole products of a 32-bit multiplier fill a 64-bit sum after 2^(32 - kBits) terms.
    const std::size_t run = kBits < 32 && planes_ == 1 ? std::size_t{1} << (32 - kBits) % 32 : task_.inner;
    for (unsigned group = 0; group < groups_; ++group) {
      for (unsigned plane = 0; plane < planes_; ++plane) {
        for (std::size_t term = 0; term < task_.inner; term += run) {
          add_tile<Rows>(left_ + (row * planes_ + plane) * task_.inner + term,
                         panel_ + (group * task_.inner + term) * kTileLimbs,
                         task_.inner - term < run ? task_.inner - term : run, sums_ + group * kTileLimbs + plane);
        }
      }
    }
    for (unsigned r = 0; r < Rows; ++r) {
      Word* const out = task_.out.data + (row + r) * task_.out.row_pitch + column * task_.out.words;
      barrett_.reduce_and_store(sums_ + r * sum_count, out, lanes, limbs, quotient_limbs);
    }
  }

  // The hot loop. Each tile sum is split in two as it is added, so `sums` stays far from overflow.
  template <unsigned Rows>
  [[gnu::noinline]] void add_tile(const Multiplier* left, const Limb* panel, std::size_t terms,
                                  Sum* __restrict sums) const {
    constexpr unsigned kColumns = kTileLimbs + (Isa::kSplit ? 1 : 0);
    const std::size_t left_pitch = planes_ * task_.inner;
    Sum tile[Rows][kTileLimbs + 1] = {};
    const Limb* const end = panel + terms * kTileLimbs;
    do {
      Limb multiplier[Rows];
      HASHWEAVE_UNROLLED
      for (unsigned r = 0; r < Rows; ++r) multiplier[r] = Isa::broadcast_multiplier(left + r * left_pitch);
      HASHWEAVE_UNROLLED
      for (unsigned i = 0; i < kTileLimbs; ++i) {
        const Limb limb = Isa::in_register(panel[i]);
        HASHWEAVE_UNROLLED
        for (unsigned r = 0; r < Rows; ++r) {
          tile[r][i] = Isa::add_low(tile[r][i], multiplier[r], limb);
          tile[r][i + 1] = Isa::add_high(tile[r][i + 1], multiplier[r], limb);
        }
      }
      ++left;
      panel += kTileLimbs;
    } while (panel != end);
    const std::size_t sum_count = sum_count_;
    HASHWEAVE_UNROLLED
    for (unsigned r = 0; r < Rows; ++r) {
      Sum carry{};
      HASHWEAVE_UNROLLED
      for (unsigned i = 0; i < kColumns; ++i) {
        sums[r * sum_count + i] += carry + L::low(tile[r][i]);
        carry = tile[r][i] >> kBits;
      }
      sums[r * sum_count + kColumns] += carry;
    }
  }

  const ProductTask& task_;
  unsigned planes_, groups_, sum_count_;
  ScratchArena<Isa> carver_;
  Multiplier* left_;
  Limb* panel_;
  Sum* sums_;
  Limb* limbs_;
  BarrettKernel<Isa> barrett_;
};

}  // namespace hashweave::cpu
