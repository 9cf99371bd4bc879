// Chains of additions on the curve, one a lane.
#pragma once

#include <new>

#include "compute/curve_field.hpp"
#include "compute/edwards.hpp"
#include "cpu/kernels.hpp"
#include "cpu/scratch_arena.hpp"
#include "cpu/twin_field.hpp"

namespace hashweave::cpu {

/// Whatever takes a root goes two vectors at a time. An odd last one is its own twin.
template <class F, unsigned Lanes>
class CurveKernel {
  using Point = edwards::Point<F>;
  using Twins = edwards::Point<Twin<F>>;
  using Addresses = const Word* const*;
  static constexpr unsigned kWords = edwards::kElementWords;
  // An addition takes about as long as a read from memory, or less.
  static constexpr unsigned kVectorsAhead = 3;

 public:
  static std::size_t scratch_bytes(std::size_t vectors) { return CurveKernel({nullptr, vectors}).arena_.used(); }

  static void load(const CurveChains& chains, PointForm form, Addresses points) {
    const CurveKernel kernel(chains);
    for (std::size_t i = 0; i <= chains.vectors; ++i) kernel.values_[i] = kernel.places_ + i;
    if (form == PointForm::kAffine) {
      return for_each_entry(chains, points, [&](std::size_t i, const edwards::Affine<F>& entry) {
        new (kernel.values_[i]) Point(to_point(entry));
      });
    }
    if (form == PointForm::kFull) {
      for (std::size_t i = 0; i < chains.vectors; ++i) new (kernel.values_[i]) Point(load_point(points + i * Lanes));
      return;
    }
    for_each_two(chains.vectors, [&](std::size_t i, std::size_t j) {
      const Twin<F> first = load_twins(points, i, j, 0);
      const Twins p =
          form == PointForm::kEncoded ? decode(first) : edwards::derive(first, load_twins(points, i, j, kWords));
      new (kernel.values_[i]) Point{p.x.first, p.y.first, p.z.first, p.t.first};
      new (kernel.values_[j]) Point{p.x.second, p.y.second, p.z.second, p.t.second};
    });
  }

  static void add_points(const CurveChains& chains, PointForm form, Addresses points) {
    const CurveKernel kernel(chains);
    if (form == PointForm::kAffine) {
      return for_each_entry(chains, points, [&](std::size_t i, const edwards::Affine<F>& entry) {
        const Point& value = kernel.vacate(i);
        new (kernel.values_[i]) Point(add(value, entry));
      });
    }
    for (std::size_t i = 0; i < chains.vectors; ++i) {
      const Point& value = kernel.vacate(i);
      new (kernel.values_[i]) Point(points[0] == nullptr ? twice(value) : add(value, load_point(points + i * Lanes)));
    }
  }

  static void store(const CurveChains& chains, PointForm form, Word* const* points) {
    const CurveKernel kernel(chains);
    if (form == PointForm::kEncoded) {
      return for_each_two(chains.vectors, [&](std::size_t i, std::size_t j) {
        const Point& p = *kernel.values_[i];
        const Point& q = *kernel.values_[j];
        const Twin<F> encodings = encode(Twins{{p.x, q.x}, {p.y, q.y}, {p.z, q.z}, {p.t, q.t}});
        encodings.first.canonical().store(points + i * Lanes, 0);
        encodings.second.canonical().store(points + j * Lanes, 0);
      });
    }
    for (std::size_t i = 0; i < chains.vectors; ++i, points += Lanes) {
      Point& p = *kernel.values_[i];
      if (form == PointForm::kNegated) p = {edwards::negated(p.x), p.y, p.z, edwards::negated(p.t)};
      p.x.store(points, 0);
      p.y.store(points, kWords);
      p.z.store(points, 2 * kWords);
      p.t.store(points, 3 * kWords);
    }
  }

  static void judge(Addresses encodings, Word* verdicts, std::size_t vectors) {
    for_each_two(vectors, [&](std::size_t i, std::size_t j) {
      const Twin<F> numbers = load_twins(encodings, i, j, 0);
      const auto invalid = edwards::is_invalid(numbers, decode(numbers));
      std::uint64_t masks[2][Lanes];
      std::memcpy(masks, &invalid, sizeof masks);
      for (unsigned lane = 0; lane < Lanes; ++lane) {
        verdicts[i * Lanes + lane] = static_cast<Word>(masks[0][lane]);
        verdicts[j * Lanes + lane] = static_cast<Word>(masks[1][lane]);
      }
    });
  }

  static void make_affine(Word* const* points, unsigned vectors) {
    const Stored stored{points};
    edwards::make_affine<F>(stored, vectors);
    for (unsigned i = 0; i < vectors; ++i) stored.store(i, 3, edwards::negated(stored.load(i, 2)));
  }

 private:
  explicit CurveKernel(const CurveChains& chains)
      : vectors_(chains.vectors),
        arena_(chains.scratch),
        places_(arena_.template take<Point>(vectors_ + 1)),
        values_(arena_.template take<Point*>(vectors_ + 1)) {}

  // Gives a vector the spare place, since copying its next value back would cost as much as a product.
  [[nodiscard]] const Point& vacate(std::size_t vector) const {
    Point* const old = values_[vector];
    values_[vector] = values_[vectors_];
    values_[vectors_] = old;
    return *old;
  }

  struct Stored {
    Word* const* points;

    [[nodiscard]] F load(unsigned vector, unsigned place) const {
      return F::load(points + std::size_t{vector} * Lanes, place * kWords);
    }
    void store(unsigned vector, unsigned place, const F& value) const {
      value.store(points + std::size_t{vector} * Lanes, place * kWords);
    }
  };

  static void for_each_two(std::size_t vectors, const auto& visit) {
    for (std::size_t i = 0; i < vectors; i += 2) visit(i, i + 1 < vectors ? i + 1 : i);
  }

  static void for_each_entry(const CurveChains& chains, Addresses entries, const auto& visit) {
    for (std::size_t i = 0; i < chains.vectors + kVectorsAhead; ++i) {
      for (unsigned lane = 0; i < chains.vectors && lane < Lanes; ++lane) {
        __builtin_prefetch(entries[i * Lanes + lane]);
        __builtin_prefetch(entries[i * Lanes + lane] + std::size_t{2} * kWords);
      }
      if (i >= kVectorsAhead) visit(i - kVectorsAhead, load_affine(entries + (i - kVectorsAhead) * Lanes));
    }
  }

  [[gnu::noinline]] static edwards::Affine<F> load_affine(Addresses at) {
    const Word* others[Lanes];
    for (unsigned lane = 0; lane < Lanes; ++lane)
      others[lane] = reinterpret_cast<std::uintptr_t>(at[lane]) % 64 == 0 ? at[lane] + kWords : at[lane] - kWords;
    return {F::load(at, 0), F::load(others, 0), F::load(at, 2 * kWords)};
  }

  [[gnu::noinline]] static Point load_point(Addresses at) {
    return {F::load(at, 0), F::load(at, kWords), F::load(at, 2 * kWords), F::load(at, 3 * kWords)};
  }

  // Without bit 255.
  static Twin<F> load_twins(Addresses at, std::size_t first, std::size_t second, unsigned skip) {
    Word numbers[2 * Lanes][kWords];
    const Word* addresses[2 * Lanes];
    for (unsigned i = 0; i < 2 * Lanes; ++i) {
      std::memcpy(numbers[i], at[(i < Lanes ? first : second) * Lanes + i % Lanes] + skip, sizeof numbers[i]);
      numbers[i][kWords - 1] &= ~Word{0} >> 1;
      addresses[i] = numbers[i];
    }
    return {F::load(addresses, 0), F::load(addresses + Lanes, 0)};
  }

  [[gnu::noinline]] static Twins decode(const Twin<F>& encodings) { return edwards::decode(encodings); }

  std::size_t vectors_;
  ScratchArena<F> arena_;
  Point* places_;
  Point** values_;  // each vector's place, and then the spare one
};

}  // namespace hashweave::cpu
