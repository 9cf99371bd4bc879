// The end of the product limb by limb: reducing column sums by Barrett's method, and storing them.
#pragma once

#include "compute/limbs.hpp"
#include "cpu/scratch_arena.hpp"

namespace hashweave::cpu {

template <class Isa>
class BarrettKernel {
  using L = Limbs<Isa>;
  using Limb = typename Isa::Limb;
  using Sum = typename Isa::Sum;
  static constexpr unsigned kBits = Isa::kBits;

 public:
  BarrettKernel(const ProductTask& task, const Barrett& barrett, ScratchArena<Isa>& arena)
      : task_(task),
        barrett_(barrett),
        limbs_(arena.template take<Limb>(barrett.limbs + barrett.quotient_limbs)),
        quotient_(arena.template take<Limb>(2 * barrett.quotient_limbs)),
        negated_(arena.template take<Limb>(barrett.limbs)),
        reciprocal_(arena.template take<Limb>(barrett.quotient_limbs)) {}

  void prepare() {
    for (unsigned i = 0; i < barrett_.limbs; ++i) negated_[i] = Isa::broadcast(barrett_.negated[i]);
    for (unsigned i = 0; i < barrett_.quotient_limbs; ++i) reciprocal_[i] = Isa::broadcast(barrett_.reciprocal[i]);
  }

  /// Takes limbs + quotient_limbs column sums for `lanes` adjacent entries of the output.
  [[gnu::flatten, gnu::noinline]] void reduce_and_store(Sum* __restrict sums, Word* out, unsigned lanes, auto limbs,
                                                        auto quotient_limbs) {
    Limb* __restrict const x = limbs_;
    if (task_.accumulate) {
      L::load_row(out, task_.out.words, lanes, x, limbs);
      for (unsigned i = 0; i < limbs; ++i) sums[i] += x[i];
    }
    L::normalize(sums, x, limbs + quotient_limbs);

    // top = x >> (modulus_bits - 2). Dropping those bits, and rounding the reciprocal down, each lose under a half,
    // so the quotient is at most 1 too low.
    Limb* __restrict const top = quotient_;
    Limb* __restrict const quotient = top + quotient_limbs;
    const Limb* __restrict const reciprocal = reciprocal_;
    const Limb* __restrict const negated = negated_;
    L::shift_down(x, barrett_.modulus_bits - 2, top, quotient_limbs);
    Sum carry{};
    for (unsigned i = 0; i < quotient_limbs; ++i)
      carry = column(carry, top, quotient_limbs, reciprocal, quotient_limbs, i) >> kBits;
    for (unsigned i = 0; i < quotient_limbs; ++i) {
      carry = column(carry, top, quotient_limbs, reciprocal, quotient_limbs, quotient_limbs + i);
      quotient[i] = L::low(carry);
      carry >>= kBits;
    }

    // The remainder is below twice the modulus, so the low limbs hold all of it.
    carry = Sum{};
    for (unsigned i = 0; i < limbs; ++i) {
      carry = column(carry + x[i], quotient, quotient_limbs, negated, limbs, i);
      x[i] = L::low(carry);
      carry >>= kBits;
    }
    L::reduce_once(x, negated, limbs);
    L::with_lanes(out, task_.out.words, lanes,
                  [&](auto address, auto words, auto count) { L::store(x, limbs, address, words, count); });
  }

 private:
  // carry + column `index` of a * b. At most 160 limbs, so the sum cannot overflow.
  [[gnu::always_inline]] static Sum column(Sum carry, const Limb* a, auto a_count, const Limb* b, auto b_count,
                                           unsigned index) {
    Sum low{};
    Sum high{};
    for (unsigned i = 0; i < a_count; ++i) {
      if (index - i < b_count) low = Isa::add_low(low, a[i], b[index - i]);
      if (index - i - 1 < b_count) high = Isa::add_high(high, a[i], b[index - i - 1]);
    }
    return low + high + carry;
  }

  const ProductTask& task_;
  const Barrett& barrett_;
  Limb *limbs_, *quotient_, *negated_, *reciprocal_;
};

}  // namespace hashweave::cpu
