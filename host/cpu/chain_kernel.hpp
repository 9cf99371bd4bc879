// Modular products of one independent number a lane, for any number of limbs.
#pragma once

#include "compute/limbs.hpp"
#include "cpu/scratch_arena.hpp"

namespace hashweave::cpu {

/// Takes `Step` limbs of a multiplier at a time; they and as many sums must fit the instruction set's registers.
/// Values stay below twice the modulus; Montgomery's radix is over four times it, so that needs no subtraction.
template <class Isa, unsigned Step>
class ChainKernel {
  using L = Limbs<Isa>;
  using Limb = typename Isa::Limb;
  using Sum = typename Isa::Sum;
  static constexpr unsigned kBits = Isa::kBits;
  // The limb products that a column can add up, with room for carries.
  static constexpr unsigned kHeadroom = Isa::kSplit ? 2040 : 254;
  static_assert(Isa::kSplit || 2 * kBits + 8 <= 8 * sizeof(Sum) / Isa::kLanes);

 public:
  static std::size_t scratch_bytes(const ChainModulus& modulus) { return ChainKernel(modulus, nullptr).carver_.used(); }

  static void prepare(const ChainModulus& modulus, void* scratch) {
    const ChainKernel kernel(modulus, scratch);
    for (unsigned i = 0; i < modulus.limbs; ++i) {
      kernel.factor_[i] = Isa::broadcast(modulus.factor[i]);
      kernel.negated_[i] = Isa::broadcast(modulus.negated[i]);
    }
  }

  static void load(const ChainModulus& modulus, void* scratch, const Word* const* numbers, unsigned words) {
    read(numbers, words, ChainKernel(modulus, scratch).value_, modulus.limbs);
  }

  static void multiply(const ChainModulus& modulus, void* scratch, const Word* const* numbers, unsigned words) {
    const ChainKernel kernel(modulus, scratch);
    if (numbers[0] == nullptr) {
      kernel.square();
    } else {
      read(numbers, words, kernel.multiplier_, modulus.limbs);
      kernel.multiply();
    }
    if (modulus.barrett) return kernel.reduce_by_barrett(modulus.bits);
    kernel.reduce_by_montgomery(Isa::broadcast(modulus.negated_inverse));
  }

  static void store(const ChainModulus& modulus, void* scratch, Word* const* numbers, unsigned words, unsigned count) {
    const ChainKernel kernel(modulus, scratch);
    L::reduce_once(kernel.value_, kernel.negated_, modulus.limbs);
    L::store(kernel.value_, modulus.limbs, [=](unsigned lane) { return numbers[lane]; }, words, count);
  }

 private:
  ChainKernel(const ChainModulus& modulus, void* scratch)
      : limbs_(modulus.limbs),
        carver_(scratch),
        value_(carver_.template take<Limb>(limbs_)),
        multiplier_(carver_.template take<Limb>(limbs_)),
        factor_(carver_.template take<Limb>(limbs_)),
        negated_(carver_.template take<Limb>(limbs_)),
        wide_(carver_.template take<Limb>(2 * limbs_)),
        sums_(carver_.template take<Sum>(2 * limbs_)) {}

  [[gnu::flatten, gnu::noinline]] static void read(const Word* const* numbers, unsigned words, Limb* __restrict limbs,
                                                   unsigned count) {
    L::load([=](unsigned lane) { return numbers[lane]; }, words, limbs, count);
  }

  // `Step` adjacent column sums in registers, which move up one column with each limb.
  struct Window {
    Sum sum[Step];

    [[gnu::always_inline]] explicit Window(const Sum* columns) {
      HASHWEAVE_UNROLLED
      for (unsigned i = 0; i < Step; ++i) sum[i] = columns[i];
    }

    // Adds limb * factors, takes in the column above, and returns the lowest one.
    [[gnu::always_inline]] Sum advance(Limb limb, const Limb* factors, Sum above) {
      const Sum lowest = Isa::add_low(sum[0], limb, factors[0]);
      HASHWEAVE_UNROLLED
      for (unsigned i = 1; i < Step; ++i) sum[i - 1] = Isa::add_low(sum[i], limb, factors[i]);
      sum[Step - 1] = above;
      HASHWEAVE_UNROLLED
      for (unsigned i = 0; i < Step; ++i) sum[i] = Isa::in_register(Isa::add_high(sum[i], limb, factors[i]));
      return lowest;
    }

    // Adds limbs[0..count) * factors to the columns, at whose start the window stands, and writes it back.
    [[gnu::always_inline]] void sweep(Sum* columns, const Limb* limbs, unsigned count, const Limb (&factors)[Step]) {
      for (const Limb* const end = limbs + count; limbs != end; limbs += Step, columns += Step) {
        HASHWEAVE_UNROLLED
        for (unsigned i = 0; i < Step; ++i)
          columns[i] = advance(Isa::in_register(limbs[i]), factors, columns[Step + i]);
      }
      HASHWEAVE_UNROLLED
      for (unsigned i = 0; i < Step; ++i) columns[i] = sum[i];
    }
  };

  // columns[0..count + Step) += limbs[0..count) * block[0..Step)
  [[gnu::noinline]] static void add_block(Sum* columns, const Limb* limbs, unsigned count, const Limb* block) {
    Limb factors[Step];
    HASHWEAVE_UNROLLED
    for (unsigned i = 0; i < Step; ++i) factors[i] = block[i];
    Window(columns).sweep(columns, limbs, count, factors);
  }

  void clear() const { std::memset(static_cast<void*>(sums_), 0, sizeof(Sum) * 2 * limbs_); }

  void multiply() const {
    clear();
    for (unsigned i = 0; i < limbs_; i += Step) add_block(sums_ + i, value_, limbs_, multiplier_ + i);
  }

  // The blocks above the diagonal once, doubled, then those on it.
  void square() const {
    clear();
    for (unsigned i = Step; i < limbs_; i += Step) add_block(sums_ + i, value_, i, value_ + i);
    for (unsigned i = 0; i < 2 * limbs_; ++i) sums_[i] += sums_[i];
    for (unsigned i = 0; i < limbs_; i += Step) add_block(sums_ + 2 * i, value_ + i, Step, value_ + i);
  }

  // value = sums / radix mod the modulus
  [[gnu::noinline]] void reduce_by_montgomery(Limb negated_inverse) const {
    if (2 * limbs_ > kHeadroom) {
      for (unsigned i = 0; i + 1 < 2 * limbs_; ++i) {
        sums_[i + 1] += sums_[i] >> kBits;
        sums_[i] = L::low(sums_[i]);
      }
    }
    const Limb* const modulus = factor_;
    const unsigned limbs = limbs_;
    for (Sum *columns = sums_, *const end = sums_ + limbs; columns != end; columns += Step) {
      Window window(columns);
      Limb quotient[Step];
      HASHWEAVE_UNROLLED
      for (unsigned i = 0; i < Step; ++i) {
        // A multiplier's bits above the limb do not reach the low limb of its product.
        quotient[i] = L::low(Isa::add_low(Sum{}, static_cast<Limb>(window.sum[0]), negated_inverse));
        const Sum cleared = window.advance(quotient[i], modulus, columns[Step + i]);
        window.sum[0] += cleared >> kBits;
      }
      window.sweep(columns + Step, modulus + Step, limbs - Step, quotient);
    }
    L::normalize(sums_ + limbs, value_, limbs);
  }

  // value = sums mod the modulus
  [[gnu::noinline]] void reduce_by_barrett(unsigned modulus_bits) const {
    const unsigned limbs = limbs_;
    L::normalize(sums_, wide_, 2 * limbs);
    L::shift_down(wide_, modulus_bits - 2, value_, limbs);
    // Blocks wholly below the last few columns are left out, so the quotient is at most 2 too low.
    clear();
    for (unsigned i = 0; i < limbs; i += Step) {
      const unsigned skipped = limbs > i + 2 * Step ? limbs - i - 2 * Step : 0;
      add_block(sums_ + i + skipped, value_ + skipped, limbs - skipped, factor_ + i);
    }
    sums_[limbs] += L::normalize(sums_, multiplier_, limbs);
    L::normalize(sums_ + limbs, multiplier_, limbs);
    for (unsigned i = 0; i < limbs; ++i) sums_[i] = wide_[i];
    for (unsigned i = 0; i < limbs; i += Step) add_block(sums_ + i, negated_, limbs - i, multiplier_ + i);
    L::normalize(sums_, value_, limbs);
    L::reduce_once(value_, negated_, limbs);
  }

  unsigned limbs_;
  ScratchArena<Isa> carver_;
  Limb *value_, *multiplier_, *factor_, *negated_, *wide_;
  Sum* sums_;
};

}  // namespace hashweave::cpu
