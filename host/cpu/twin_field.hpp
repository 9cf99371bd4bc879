// Two residues that take each step together, as compute/edwards.hpp takes them. In a square root every product waits
// for the one before, so a second root beside it costs little more.
#pragma once

#include <cstdint>

namespace hashweave::cpu {

template <class Value>
struct Twin {
  Value first, second;

  static Twin constant(std::uint64_t a, std::uint64_t b, std::uint64_t c, std::uint64_t d) {
    return {Value::constant(a, b, c, d), Value::constant(a, b, c, d)};
  }
};

template <class F>
auto operator+(const Twin<F>& a, const Twin<F>& b) -> Twin<decltype(a.first + b.first)> {
  return {a.first + b.first, a.second + b.second};
}

template <class F>
auto operator-(const Twin<F>& a, const Twin<F>& b) -> Twin<decltype(a.first - b.first)> {
  return {a.first - b.first, a.second - b.second};
}

template <class A, class B>
auto operator*(const Twin<A>& a, const Twin<B>& b) -> Twin<decltype(a.first * b.first)> {
  return {a.first * b.first, a.second * b.second};
}

template <class F>
auto square(const Twin<F>& a) -> Twin<decltype(square(a.first))> {
  return {square(a.first), square(a.second)};
}

template <class F>
auto tidy(const Twin<F>& a) -> Twin<decltype(tidy(a.first))> {
  return {tidy(a.first), tidy(a.second)};
}

/// A mask for each of the two. It is named after the residues, so that no two instruction sets share its code.
template <class F>
struct TwinMask {
  decltype(is_zero(F{})) first, second;

  TwinMask operator|(const TwinMask& other) const { return {first | other.first, second | other.second}; }
};

template <class F>
TwinMask<F> is_odd(const Twin<F>& a) {
  return {is_odd(a.first), is_odd(a.second)};
}

template <class F>
TwinMask<F> is_zero(const Twin<F>& a) {
  return {is_zero(a.first), is_zero(a.second)};
}

template <class F>
Twin<F> select(const TwinMask<F>& mask, const Twin<F>& a, const Twin<F>& b) {
  return {select(mask.first, a.first, b.first), select(mask.second, a.second, b.second)};
}

}  // namespace hashweave::cpu
