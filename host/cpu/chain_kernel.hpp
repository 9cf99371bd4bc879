// Modular products of one independent number a lane, for any number of limbs.
#pragma once

#include "compute/limbs.hpp"
#include "cpu/scratch_arena.hpp"

namespace hashweave::cpu {

/// For an instruction set that multiplies limbs as they are. float_limbs.hpp shows what the members are for.
template <class Isa>
struct WholeFactors : Isa {
  using Factor = typename Isa::Limb;
  static constexpr std::uint64_t kLowExcess = 0;

  [[gnu::always_inline]] static Factor factor(Factor limb) { return limb; }
  [[gnu::always_inline]] static Factor cofactor(Factor factor) { return factor; }
};

/// Takes `Step` limbs of a multiplier at a time; they and as many sums must fit the instruction set's registers.
/// Values stay below twice the modulus; Montgomery's radix is over four times it, so that needs no subtraction.
template <class Isa, unsigned Step>
class ChainKernel {
  using L = Limbs<Isa>;
  using Limb = typename Isa::Limb;
  using Sum = typename Isa::Sum;
  using Factor = typename Isa::Factor;
  static constexpr unsigned kBits = Isa::kBits;
  // The limb products that a column can add up, with room for carries.
  static constexpr unsigned kHeadroom = Isa::kSplit ? 2040 : 254;
  static_assert(Isa::kSplit || 2 * kBits + 8 <= 8 * sizeof(Sum) / Isa::kLanes);

 public:
  static std::size_t scratch_bytes(const ChainModulus& modulus) { return ChainKernel(modulus, nullptr).carver_.used(); }

  static void prepare(const ChainModulus& modulus, void* scratch) {
    const ChainKernel kernel(modulus, scratch);
    for (unsigned i = 0; i < modulus.limbs; ++i) {
      kernel.factor_[i] = Isa::factor(Isa::broadcast(modulus.factor[i]));
      kernel.negated_[i] = Isa::broadcast(modulus.negated[i]);
    }
    for (unsigned i = 0; !modulus.barrett && i < Step; ++i)
      kernel.negated_inverse_[i] = Isa::cofactor(Isa::factor(Isa::broadcast(modulus.negated_inverse[i])));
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
    kernel.reduce_by_montgomery();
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
        negated_(carver_.template take<Limb>(limbs_)),
        wide_(carver_.template take<Limb>(2 * limbs_)),
        factor_(carver_.template take<Factor>(limbs_)),
        negated_inverse_(carver_.template take<Factor>(Step)),
        first_(carver_.template take<Factor>(limbs_)),
        second_(carver_.template take<Factor>(limbs_)),
        sums_(carver_.template take<Sum>(2 * limbs_)) {}

  [[gnu::flatten, gnu::noinline]] static void read(const Word* const* numbers, unsigned words, Limb* __restrict limbs,
                                                   unsigned count) {
    L::load([=](unsigned lane) { return numbers[lane]; }, words, limbs, count);
  }

  const Factor* as_factors(const Limb* limbs, Factor* __restrict factors) const {
    for (unsigned i = 0, count = limbs_; i < count; ++i) factors[i] = Isa::factor(limbs[i]);
    return factors;
  }

  // columns[0..count + Step) += limbs[0..count) * block[0..Step). A window of `Step` column sums stays in registers,
  // and moves up one column with each limb. The first `Step` columns get one low half more than they get high halves,
  // and the last `Step` one fewer.
  [[gnu::noinline]] static void add_block(Sum* columns, const Factor* limbs, unsigned count, const Factor* block) {
    Factor cofactors[Step];
    Sum window[Step];
    HASHWEAVE_UNROLLED
    for (unsigned i = 0; i < Step; ++i) {
      cofactors[i] = Isa::cofactor(block[i]);
      window[i] = columns[i] - Isa::kLowExcess;
    }
    for (const Factor* const end = limbs + count; limbs != end; limbs += Step, columns += Step) {
      HASHWEAVE_UNROLLED
      for (unsigned k = 0; k < Step; ++k) {
        const Factor limb = Isa::in_register(limbs[k]);
        columns[k] = Isa::add_low(window[0], limb, cofactors[0]);
        HASHWEAVE_UNROLLED
        for (unsigned i = 0; i < Step; ++i) {
          const Sum next = i + 1 < Step ? Isa::add_low(window[i + 1], limb, cofactors[i + 1]) : columns[Step + k];
          window[i] = Isa::in_register(Isa::add_high(next, limb, cofactors[i]));
        }
      }
    }
    HASHWEAVE_UNROLLED
    for (unsigned i = 0; i < Step; ++i) columns[i] = window[i] + Isa::kLowExcess;
  }

  void clear() const { std::memset(static_cast<void*>(sums_), 0, sizeof(Sum) * 2 * limbs_); }

  void multiply() const {
    clear();
    const Factor* const value = as_factors(value_, first_);
    const Factor* const multiplier = as_factors(multiplier_, second_);
    for (unsigned i = 0; i < limbs_; i += Step) add_block(sums_ + i, value, limbs_, multiplier + i);
  }

  // The blocks above the diagonal once, doubled, then those on it.
  void square() const {
    clear();
    const Factor* const value = as_factors(value_, first_);
    for (unsigned i = Step; i < limbs_; i += Step) add_block(sums_ + i, value, i, value + i);
    for (Sum *sum = sums_, *const end = sum + 2 * limbs_; sum != end; ++sum) *sum += *sum;
    for (unsigned i = 0; i < limbs_; i += Step) add_block(sums_ + 2 * i, value + i, Step, value + i);
  }

  // The multiple of the modulus that clears `Step` columns. Found limb by limb, each would wait for the last.
  [[gnu::always_inline]] void find_quotient(const Sum* columns, Factor (&quotient)[Step]) const {
    Limb limbs[Step];
    L::normalize(columns, limbs, Fixed<Step>());
    Sum sums[Step + 1]{};
    HASHWEAVE_UNROLLED
    for (unsigned i = 0; i < Step; ++i) {
      const Factor limb = Isa::factor(limbs[i]);
      sums[i] -= Isa::kLowExcess;
      HASHWEAVE_UNROLLED
      for (unsigned j = 0; i + j < Step; ++j) {
        sums[i + j] = Isa::add_low(sums[i + j], limb, negated_inverse_[j]);
        sums[i + j + 1] = Isa::add_high(sums[i + j + 1], limb, negated_inverse_[j]);
      }
    }
    L::normalize(sums, limbs, Fixed<Step>());
    HASHWEAVE_UNROLLED
    for (unsigned i = 0; i < Step; ++i) quotient[i] = Isa::factor(limbs[i]);
  }

  // value = sums / radix mod the modulus
  [[gnu::noinline]] void reduce_by_montgomery() const {
    if (2 * limbs_ > kHeadroom) {
      for (unsigned i = 0; i + 1 < 2 * limbs_; ++i) {
        sums_[i + 1] += sums_[i] >> kBits;
        sums_[i] = L::low(sums_[i]);
      }
    }
    const unsigned limbs = limbs_;
    for (Sum *columns = sums_, *const end = sums_ + limbs; columns != end; columns += Step) {
      Factor quotient[Step];
      find_quotient(columns, quotient);
      add_block(columns, factor_, limbs, quotient);
      Limb zeros[Step];
      columns[Step] += L::normalize(columns, zeros, Fixed<Step>());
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
    const Factor* const top = as_factors(value_, first_);
    for (unsigned i = 0; i < limbs; i += Step) {
      const unsigned skipped = limbs > i + 2 * Step ? limbs - i - 2 * Step : 0;
      add_block(sums_ + i + skipped, top + skipped, limbs - skipped, factor_ + i);
    }
    sums_[limbs] += L::normalize(sums_, multiplier_, limbs);
    L::normalize(sums_ + limbs, multiplier_, limbs);
    for (unsigned i = 0; i < limbs; ++i) sums_[i] = wide_[i];
    const Factor* const negated = as_factors(negated_, first_);
    const Factor* const quotient = as_factors(multiplier_, second_);
    for (unsigned i = 0; i < limbs; i += Step) add_block(sums_ + i, negated, limbs - i, quotient + i);
    L::normalize(sums_, value_, limbs);
    L::reduce_once(value_, negated_, limbs);
  }

  unsigned limbs_;
  ScratchArena<Isa> carver_;
  Limb *value_, *multiplier_, *negated_, *wide_;
  Factor *factor_, *negated_inverse_, *first_, *second_;
  Sum* sums_;
};

}  // namespace hashweave::cpu
