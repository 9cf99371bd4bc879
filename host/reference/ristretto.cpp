#include "reference/ristretto.hpp"

#include <optional>

#include "base/fork.hpp"
#include "base/threads.hpp"

namespace hashweave::reference {
namespace {

struct Curve {
  mpz_class p = power_of_two(255) - 19;
  mpz_class d = reduced(-121665 * modular_inverse(121666, p));
  mpz_class i = raised(2, (p - 1) / 4);

  [[nodiscard]] mpz_class reduced(mpz_class a) const {
    mpz_mod(a.get_mpz_t(), a.get_mpz_t(), p.get_mpz_t());
    return a;
  }
  [[nodiscard]] mpz_class raised(mpz_class a, const mpz_class& exponent) const {
    mpz_powm(a.get_mpz_t(), a.get_mpz_t(), exponent.get_mpz_t(), p.get_mpz_t());
    return a;
  }
  [[nodiscard]] bool is_negative(const mpz_class& a) const { return reduced(a) % 2 == 1; }
  [[nodiscard]] mpz_class absolute(const mpz_class& a) const { return reduced(is_negative(a) ? mpz_class(-a) : a); }

  /// A root of 1 / a, of either sign.
  [[nodiscard]] std::optional<mpz_class> inverse_root(const mpz_class& a) const {
    if (mpz_legendre(reduced(a).get_mpz_t(), p.get_mpz_t()) != 1) return std::nullopt;
    const mpz_class root = raised(modular_inverse(reduced(a), p), (p + 3) / 8);
    return reduced(root * root * a) == 1 ? root : reduced(root * i);
  }
};

const Curve& curve() {
  const ForkFence fence;
  static const Curve constants;
  return constants;
}

}  // namespace

Ristretto::Element Ristretto::read(std::span<const Word> encoding) {
  const Curve& c = curve();
  const mpz_class s = to_mpz(encoding);
  const mpz_class u1 = 1 - s * s;
  const mpz_class u2 = 1 + s * s;
  const mpz_class v = -c.d * u1 * u1 - u2 * u2;
  const std::optional<mpz_class> root = c.inverse_root(v * u2 * u2);
  if (s >= c.p || c.is_negative(s) || !root) return {};
  const Element element{c.absolute(2 * s * *root * u2), c.reduced(u1 * *root * *root * u2 * v)};
  return element.y == 0 || c.is_negative(element.x * element.y) ? Element{} : element;
}

void Ristretto::write(const Element& element, std::span<Word> encoding) {
  const Curve& c = curve();
  const mpz_class scale = modular_inverse(element.z, c.p);
  mpz_class x = c.reduced(element.x * scale);
  mpz_class y = c.reduced(element.y * scale);
  // Of the four points that stand for the element, take the one with x y and x not negative, and y not zero.
  if (y == 0 || c.is_negative(x * y)) {
    x.swap(y);
    x *= c.i;
    y *= c.i;
  }
  if (c.is_negative(x)) y = -y;
  // Then the encoding is the root of (1 - y) / (1 + y), unless x is zero.
  store(c.absolute((1 - y) * c.inverse_root(1 - y * y).value_or(0)), encoding);
}

Ristretto::Element Ristretto::multiply(const Element& a, const Element& b) {
  const Curve& c = curve();
  const mpz_class z = c.reduced(a.z * b.z);
  const mpz_class xx = a.x * b.x;
  const mpz_class yy = a.y * b.y;
  const mpz_class twist = c.reduced(c.d * xx * yy);
  const mpz_class below_x = c.reduced(z * z + twist);
  const mpz_class below_y = below_x - 2 * twist;
  return {c.reduced(z * below_y * (a.x * b.y + a.y * b.x)), c.reduced(z * below_x * (yy + xx)),
          c.reduced(below_x * below_y)};
}

Ristretto::Element Ristretto::power(const Element& base, std::span<const Word> exponent) {
  check_interrupt();
  const mpz_class bits = to_mpz(exponent);
  Element result;
  for (std::size_t bit = mpz_sizeinbase(bits.get_mpz_t(), 2); bit-- > 0;) {
    result = multiply(result, result);
    if (mpz_tstbit(bits.get_mpz_t(), bit) != 0) result = multiply(result, base);
  }
  return result;
}

}  // namespace hashweave::reference
