// Chains of additions on the curve, one a lane.
#pragma once

#include <new>

#include "compute/curve_field.hpp"
#include "compute/edwards.hpp"
#include "cpu/kernels.hpp"
#include "cpu/twin_field.hpp"

namespace hashweave::cpu {

template <class F, unsigned Lanes>
class CurveKernel {
  using Point = edwards::Point<F>;
  static constexpr unsigned kLanes = Lanes;
  static constexpr unsigned kWords = edwards::kElementWords;
  // An addition takes about as long as a read from memory, or less.
  static constexpr unsigned kStepsAhead = 3;

 public:
  // Vectors go two at a time, for the sake of the roots at either end. An odd last one is its own twin.
  static void run(const CurveChains& chains) {
    const std::size_t pitch = std::size_t{chains.steps + 1} * kLanes;
    for (std::size_t vector = 0; vector < chains.vectors; vector += 2) {
      const std::size_t other = vector + 1 < chains.vectors ? vector + 1 : vector;
      const Word* const* const operands[2] = {chains.operands + vector * pitch, chains.operands + other * pitch};
      Word* const* const targets[2] = {chains.targets + vector * kLanes, chains.targets + other * kLanes};
      if (chains.target == PointForm::kVerdict) {
        judge(operands, targets);
        continue;
      }
      Point values[2];
      load_first(chains.first, operands, values);
      run_steps(chains, operands[0], values[0]);
      other == vector ? void(values[1] = values[0]) : run_steps(chains, operands[1], values[1]);
      store(values, chains.target, targets);
    }
  }

  static void make_affine(Word* const* points, unsigned vectors) {
    const Stored stored{points};
    edwards::make_affine<F>(stored, vectors);
    for (unsigned i = 0; i < vectors; ++i) stored.store(i, 3, edwards::negated(stored.load(i, 2)));
  }

 private:
  using Operands = const Word* const* const (&)[2];
  using Targets = Word* const* const (&)[2];

  static void run_steps(const CurveChains& chains, const Word* const* operands, Point& result) {
    if (chains.steps == 0) return;
    // Each sum is built in the other of two places: copying it back would cost as much as a product.
    Point spare;
    Point* const places[2] = {&result, &spare};
    for (unsigned step = 0; step < chains.steps; ++step) {
      const Point& value = *places[step % 2];
      void* const sum = places[1 - step % 2];
      operands += kLanes;
      if (chains.multipliers == PointForm::kAffine) {
        prefetch(operands, chains, 0);
        const edwards::Affine<F> entry = load_affine(operands);
        prefetch(operands, chains, 2 * kWords);
        new (sum) Point(add(value, entry));
      } else {
        new (sum) Point(operands[0] == nullptr ? twice(value) : add(value, load_point(operands)));
      }
    }
    if (chains.steps % 2 == 1) result = spare;
  }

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
    const Word* swapped[kLanes];
    for (unsigned lane = 0; lane < kLanes; ++lane)
      swapped[lane] = reinterpret_cast<std::uintptr_t>(at[lane]) % 64 == 0 ? at[lane] + kWords : at[lane] - kWords;
    return {F::load(at, 0), F::load(swapped, 0), F::load(at, 2 * kWords)};
  }

  [[gnu::noinline]] static Point load_point(const Word* const* at) {
    return {F::load(at, 0), F::load(at, kWords), F::load(at, 2 * kWords), F::load(at, 3 * kWords)};
  }

  // Without bit 255.
  static Twin<F> load_twins(Operands at, unsigned skip) {
    Word numbers[2 * kLanes][kWords];
    const Word* addresses[2 * kLanes];
    for (unsigned i = 0; i < 2 * kLanes; ++i) {
      std::memcpy(numbers[i], at[i / kLanes][i % kLanes] + skip, sizeof numbers[i]);
      numbers[i][kWords - 1] &= ~Word{0} >> 1;
      addresses[i] = numbers[i];
    }
    return {F::load(addresses, 0), F::load(addresses + kLanes, 0)};
  }

  [[gnu::noinline]] static edwards::Point<Twin<F>> decode(const Twin<F>& encodings) {
    return edwards::decode(encodings);
  }

  static void judge(Operands at, Targets targets) {
    const Twin<F> encodings = load_twins(at, 0);
    const auto invalid = edwards::is_invalid(encodings, decode(encodings));
    std::uint64_t masks[2 * kLanes];
    std::memcpy(masks, &invalid, sizeof masks);
    for (unsigned i = 0; i < 2 * kLanes; ++i) *targets[i / kLanes][i % kLanes] = static_cast<Word>(masks[i]);
  }

  static void load_first(PointForm form, Operands at, Point (&values)[2]) {
    if (form == PointForm::kEncoded || form == PointForm::kUniform) {
      const edwards::Point<Twin<F>> p = form == PointForm::kEncoded
                                            ? decode(load_twins(at, 0))
                                            : edwards::derive(load_twins(at, 0), load_twins(at, kWords));
      values[0] = {p.x.first, p.y.first, p.z.first, p.t.first};
      values[1] = {p.x.second, p.y.second, p.z.second, p.t.second};
      return;
    }
    for (unsigned i = 0; i < 2; ++i)
      new (&values[i]) Point(form == PointForm::kAffine ? to_point(load_affine(at[i])) : load_point(at[i]));
  }

  static void store(const Point (&values)[2], PointForm form, Targets at) {
    if (form == PointForm::kEncoded) {
      const auto& [p, q] = values;
      const Twin<F> encodings = encode(edwards::Point<Twin<F>>{{p.x, q.x}, {p.y, q.y}, {p.z, q.z}, {p.t, q.t}});
      encodings.first.canonical().store(at[0], 0);
      encodings.second.canonical().store(at[1], 0);
      return;
    }
    for (unsigned i = 0; i < 2; ++i) {
      (form == PointForm::kNegated ? edwards::negated(values[i].x) : values[i].x).store(at[i], 0);
      values[i].y.store(at[i], kWords);
      values[i].z.store(at[i], 2 * kWords);
      (form == PointForm::kNegated ? edwards::negated(values[i].t) : values[i].t).store(at[i], 3 * kWords);
    }
  }
};

}  // namespace hashweave::cpu
