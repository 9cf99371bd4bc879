// Chains of additions on the curve, one a lane.
#pragma once

#include <new>

#include "compute/curve_field.hpp"
#include "compute/edwards.hpp"
#include "cpu/kernels.hpp"

namespace hashweave::cpu {

template <class Isa>
class CurveKernel {
  using F = Residue<Isa>;
  using Point = edwards::Point<F>;
  static constexpr unsigned kLanes = Isa::kLanes;
  static constexpr unsigned kWords = edwards::kElementWords;
  // An addition takes about as long as a read from memory, or less.
  static constexpr unsigned kStepsAhead = 3;

 public:
  static void run(const CurveChains& chains) {
    const Word* const* operands = chains.operands;
    for (std::size_t vector = 0; vector < chains.vectors; ++vector) {
      // Each sum is built in the other of two places: copying it back would cost as much as a product.
      Point values[2]{load_first(chains.first, operands)};
      for (unsigned step = 0; step < chains.steps; ++step) {
        const Point& value = values[step % 2];
        void* const sum = &values[1 - step % 2];
        operands += kLanes;
        if (chains.multipliers == PointForm::kAffine) {
          prefetch(operands, chains, 0);
          const edwards::Affine<F> entry = load_affine(operands);
          prefetch(operands, chains, 3 * kWords - 1);
          new (sum) Point(add(value, entry));
        } else {
          new (sum) Point(operands[0] == nullptr ? twice(value) : add(value, load_point(operands)));
        }
      }
      operands += kLanes;
      store(values[chains.steps % 2], chains.target, chains.targets + vector * kLanes);
    }
  }

  static void make_affine(Word* const* points, unsigned vectors) { edwards::make_affine<F>(Stored{points}, vectors); }

 private:
  struct Stored {
    Word* const* points;

    [[nodiscard]] F load(unsigned vector, unsigned place) const {
      return F::load(points + std::size_t{vector} * kLanes, place * kWords);
    }
    void store(unsigned vector, unsigned place, const F& value) const {
      value.store(points + std::size_t{vector} * kLanes, place * kWords);
    }
  };

  [[gnu::always_inline]] static void prefetch(const Word* const* operands, const CurveChains& chains, unsigned word) {
    const std::size_t left = chains.vectors * (chains.steps + 1) - (operands - chains.operands) / kLanes;
    if (left <= kStepsAhead) return;
    for (unsigned lane = 0; lane < kLanes; ++lane)
      __builtin_prefetch(operands[kStepsAhead * kLanes + lane] + word, 0, 2);
  }

  [[gnu::noinline]] static edwards::Affine<F> load_affine(const Word* const* at) {
    return {F::load(at, 0), F::load(at, kWords), F::load(at, 2 * kWords)};
  }

  [[gnu::noinline]] static Point load_point(const Word* const* at) {
    return {F::load(at, 0), F::load(at, kWords), F::load(at, 2 * kWords), F::load(at, 3 * kWords)};
  }

  static Point load_first(PointForm form, const Word* const* at) {
    if (form == PointForm::kEncoded) return edwards::decode(tidy(F::load(at, 0)));
    return form == PointForm::kAffine ? to_point(load_affine(at)) : load_point(at);
  }

  static void store(const Point& value, PointForm form, Word* const* at) {
    if (form == PointForm::kEncoded) return encode(value).canonical().store(at, 0);
    value.x.store(at, 0);
    value.y.store(at, kWords);
    value.z.store(at, 2 * kWords);
    value.t.store(at, 3 * kWords);
  }
};

}  // namespace hashweave::cpu
