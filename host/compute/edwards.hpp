// ristretto255 (RFC 9496) on the Edwards curve -x^2 + y^2 = 1 + d x^2 y^2, for the cpu and cuda backends alike.
// Nothing here branches on a value, so it also serves vector lanes and secrets.
//
// F is a type of residues modulo 2^255 - 19, zero when value-initialised, with:
//   a + b, a - b                  a loose value, which may only be multiplied, squared or tidied
//   x * y, square(x), tidy(x)     an F, from loose values or from Fs
//   is_odd(a), is_zero(a)         of the canonical residue: a mask of all ones or of none
//   select(mask, a, b)            a where the mask is set
//   F::constant(four 64-bit words, least significant first)
#pragma once

#include "hashweave/device/carry.hpp"

namespace hashweave::edwards {

/// Of a coordinate or an encoding in memory.
inline constexpr unsigned kElementWords = 8;
/// Of a Point in memory: x, y, z and t. An Affine takes the first three places.
inline constexpr unsigned kPointWords = 4 * kElementWords;

/// Stands for (x / z, y / z), with t = x y / z.
template <class F>
struct Point {
  F x, y, z, t;
};

/// (y + x) / 2, (y - x) / 2 and d x y. Halving them saves doubling z in each addition.
template <class F>
struct Affine {
  F sum, difference, product;
};

template <class F>
struct Constants {
  HASHWEAVE_INLINE static F one() { return F::constant(1, 0, 0, 0); }
  HASHWEAVE_INLINE static F d() {
    return F::constant(0x75EB4DCA135978A3, 0x700A4D4141D8AB, 0x8CC740797779E898, 0x52036CEE2B6FFE73);
  }
  HASHWEAVE_INLINE static F twice_d() {
    return F::constant(0xEBD69B9426B2F159, 0xE0149A8283B156, 0x198E80F2EEF3D130, 0x2406D9DC56DFFCE7);
  }
  HASHWEAVE_INLINE static F four_d() {
    return F::constant(0xD7AD37284D65E2B2, 0x1C02935050762AD, 0x331D01E5DDE7A260, 0x480DB3B8ADBFF9CE);
  }
  HASHWEAVE_INLINE static F sqrt_minus_one() {
    return F::constant(0xC4EE1B274A0EA0B0, 0x2F431806AD2FE478, 0x2B4D00993DFBD7A7, 0x2B8324804FC1DF0B);
  }
  HASHWEAVE_INLINE static F sqrt_ad_minus_one() {
    return F::constant(0x7E97F6A0497B2E1B, 0xAF9D8E0C1B7854BD, 0xF3CFCC931F5D1FD, 0x376931BF2B8348AC);
  }
  HASHWEAVE_INLINE static F invsqrt_a_minus_d() {
    return F::constant(0x99C8FDAA805D40EA, 0x9D2F16175A4172BE, 0x16C27B91FE01D840, 0x786C8905CFAFFCA2);
  }
  HASHWEAVE_INLINE static F one_minus_d_squared() {
    return F::constant(0xE27C09C1945FC176, 0x2C81A138CD5E350F, 0x9994ABDDBE70DFE4, 0x29072A8B2B3E0D7);
  }
  HASHWEAVE_INLINE static F d_minus_one_squared() {
    return F::constant(0x31AD5AAA44ED4D20, 0xD29E4A2CB01E1999, 0x4CDCD32F529B4EEB, 0x5968B37AF66C2241);
  }
};

template <class F>
HASHWEAVE_INLINE Point<F> identity() {
  return {F{}, Constants<F>::one(), Constants<F>::one(), F{}};
}

template <class F>
HASHWEAVE_INLINE Point<F> to_point(const Affine<F>& p) {
  const F x = tidy(p.sum - p.difference);
  const F y = tidy(p.sum + p.difference);
  return {x, y, Constants<F>::one(), x * y};
}

/// The point (e / g, h / f).
template <class F, class Loose>
HASHWEAVE_INLINE Point<F> from_fractions(const Loose& e, const Loose& f, const Loose& g, const Loose& h) {
  return {e * f, g * h, f * g, e * h};
}

/// The additions of Hisil, Wong, Carter and Dawson hold for any two points. This one takes 7 products.
template <class F>
HASHWEAVE_INLINE Point<F> add(const Point<F>& p, const Affine<F>& q) {
  const F a = (p.y - p.x) * q.difference;
  const F b = (p.y + p.x) * q.sum;
  const F c = p.t * q.product;
  return from_fractions<F>(b - a, p.z - c, p.z + c, b + a);
}

template <class F>
HASHWEAVE_INLINE Point<F> add(const Point<F>& p, const Point<F>& q) {
  const F a = (p.y - p.x) * (q.y - q.x);
  const F b = (p.y + p.x) * (q.y + q.x);
  const F c = p.t * q.t * Constants<F>::twice_d();
  const F d = (p.z + p.z) * q.z;
  return from_fractions<F>(b - a, d - c, d + c, b + a);
}

template <class F>
HASHWEAVE_INLINE Point<F> twice(const Point<F>& p) {
  const F a = square(p.x);
  const F b = square(p.y);
  const F xy = p.x * p.y;
  const F c = (p.z + p.z) * p.z;
  return from_fractions<F>(xy + xy, c - tidy(b - a), b - a, b + a);
}

template <class F>
HASHWEAVE_INLINE F negated(const F& a) {
  return tidy(F{} - a);
}

template <class F>
HASHWEAVE_INLINE F absolute(const F& a) {
  return select(is_odd(a), negated(a), a);
}

template <class F>
HASHWEAVE_INLINE F squared(F a, unsigned times) {
  HASHWEAVE_NO_UNROLL
  for (unsigned i = 0; i < times; ++i) a = square(a);
  return a;
}

/// a ^ ((p - 5) / 8). The exponent is 250 ones, then 01; the run of ones grows along the bits of 250.
template <class F>
HASHWEAVE_INLINE F root_power(const F& a) {
  F run = a;
  HASHWEAVE_NO_UNROLL
  for (int bit = 6; bit >= 0; --bit) {
    run = squared(run, 250U >> (bit + 1)) * run;
    if ((250 >> bit & 1) != 0) run = square(run) * a;
  }
  return squared(run, 2) * a;
}

template <class F>
HASHWEAVE_INLINE F inverse(const F& a) {
  return squared(root_power(a), 3) * square(a) * a;
}

template <class F>
struct Root {
  F value;
  decltype(is_zero(F{})) exists;
};

/// The even root of u / v if there is one, or else of sqrt(-1) u / v.
template <class F>
HASHWEAVE_INLINE Root<F> root_of_ratio(const F& u, const F& v) {
  const F cubed = square(v) * v;
  const F guess = u * cubed * root_power(u * square(cubed) * v);
  const F found = v * square(guess);
  const F i = Constants<F>::sqrt_minus_one();
  const auto opposite = is_zero(tidy(found + u));
  const auto turn = opposite | is_zero(tidy(found + u * i));
  return {absolute(select(turn, guess * i, guess)), is_zero(tidy(found - u)) | opposite};
}

/// Always gives an element of the group, so a number is a valid encoding exactly if encode() gives it back.
template <class F>
HASHWEAVE_INLINE Point<F> decode(const F& s) {
  const F one = Constants<F>::one();
  const F ss = square(s);
  const F u1 = tidy(one - ss);
  const F u2 = tidy(one + ss);
  const F u2_squared = square(u2);
  const F v = negated(tidy(Constants<F>::d() * square(u1) + u2_squared));
  const Root<F> root = root_of_ratio(one, v * u2_squared);
  const F x_denominator = root.value * u2;
  const F x = select(root.exists, absolute((s + s) * x_denominator), F{});
  const F y = select(root.exists, u1 * root.value * x_denominator * v, one);
  return {x, y, one, x * y};
}

/// A mask that is set if `s`, which decode() has turned into `p`, is no valid encoding. Only zero and the numbers that
/// have no root give an x of zero.
template <class F>
HASHWEAVE_INLINE auto is_invalid(const F& s, const Point<F>& p) {
  return is_odd(s) | is_odd(p.t) | is_zero(p.y) | is_zero(select(is_zero(s), p.y, p.x));
}

/// The encoding is the result's canonical residue.
template <class F>
HASHWEAVE_INLINE F encode(const Point<F>& p) {
  const F u1 = (p.z + p.y) * (p.z - p.y);
  const F u2 = p.x * p.y;
  const F root = root_of_ratio(Constants<F>::one(), u1 * square(u2)).value;
  const F first = root * u1;
  const F second = root * u2;
  const F z_inverse = first * second * p.t;
  const auto rotate = is_odd(p.t * z_inverse);
  const F i = Constants<F>::sqrt_minus_one();
  const F x = select(rotate, p.y * i, p.x);
  const F y = select(rotate, p.x * i, p.y);
  const F denominator = select(rotate, first * Constants<F>::invsqrt_a_minus_d(), second);
  return absolute(denominator * (p.z - select(is_odd(x * z_inverse), negated(y), y)));
}

/// Elligator: half of the derivation of an element from 64 uniform bytes.
template <class F>
HASHWEAVE_INLINE Point<F> map_to_point(const F& t) {
  using C = Constants<F>;
  const F minus_one = negated(C::one());
  const F r = C::sqrt_minus_one() * square(t);
  const F v = (minus_one - r * C::d()) * (r + C::d());
  const Root<F> root = root_of_ratio((r + C::one()) * C::one_minus_d_squared(), v);
  const F s = select(root.exists, root.value, negated(absolute(root.value * t)));
  const F n = tidy(select(root.exists, minus_one, r) * (r - C::one()) * C::d_minus_one_squared() - v);
  const F ss = square(s);
  return from_fractions<F>((s + s) * v, tidy(C::one() + ss), n * C::sqrt_ad_minus_one(), tidy(C::one() - ss));
}

/// The element for the two halves of 64 uniform bytes, each without its top bit.
template <class F>
HASHWEAVE_INLINE Point<F> derive(const F& first, const F& second) {
  return add(map_to_point(first), map_to_point(second));
}

/// Turns `count` stored Points into Affines in place, with one inversion. `stored` has load(index, place) and
/// store(index, place, value).
template <class F, class Stored>
HASHWEAVE_INLINE void make_affine(const Stored& stored, unsigned count) {
  F running = Constants<F>::one();
  HASHWEAVE_NO_UNROLL
  for (unsigned i = 0; i < count; ++i) {
    stored.store(i, 3, running);
    running = running * stored.load(i, 2);
  }
  running = inverse(tidy(running + running));
  HASHWEAVE_NO_UNROLL
  for (unsigned i = count; i-- > 0;) {
    const F scale = running * stored.load(i, 3);
    running = running * stored.load(i, 2);
    const F x = stored.load(i, 0) * scale;
    const F y = stored.load(i, 1) * scale;
    stored.store(i, 0, tidy(y + x));
    stored.store(i, 1, tidy(y - x));
    stored.store(i, 2, x * y * Constants<F>::four_d());
  }
}

}  // namespace hashweave::edwards
