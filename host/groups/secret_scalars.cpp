#include "groups/secret_scalars.hpp"

#include "base/crypto.hpp"
#include "base/gmp.hpp"
#include "base/packing.hpp"
#include "base/threads.hpp"
#include "compute/serial_curve.hpp"

namespace hashweave::secret {
namespace {

static_assert(std::is_same_v<Limb, mp_limb_t>);

constexpr std::size_t kSurplusLimbs = 2;
constexpr std::size_t kNanosecondsPerPower = 30'000;

std::vector<Limb> limbs_of(const Natural& number) {
  std::vector<Limb> limbs(divide_up(number.bits(), 64));
  std::ranges::copy(number.bytes(), bytes_of(std::span(limbs)).begin());
  return limbs;
}

mp_size_t size_of(std::span<const Limb> limbs) { return std::ssize(limbs); }

// For a nonzero base and an odd modulus. `out` is as long as the modulus.
void power(std::span<const Limb> base, const Limb* exponent, unsigned bits, std::span<const Limb> modulus, Limb* out) {
  Scalars scratch(mpn_sec_powm_itch(size_of(base), bits, size_of(modulus)));
  mpn_sec_powm(out, base.data(), size_of(base), exponent, bits, modulus.data(), size_of(modulus), scratch.data());
}

// A sum of up to 2^64 products of scalars.
struct Sum {
  explicit Sum(std::size_t limbs) : value(2 * limbs + 1), product(value.size() + mpn_sec_mul_itch(size(), size())) {}

  [[nodiscard]] mp_size_t size() const { return size_of(value) / 2; }
  void add_product(const Limb* a, const Limb* b) {
    mpn_sec_mul(product.data(), a, size(), b, size(), product.data() + value.size());
    mpn_add_n(value.data(), value.data(), product.data(), size_of(value));
  }

  Scalars value, product;
};

}  // namespace

ScalarField::ScalarField(const Group& group) : group_(group), order_(limbs_of(group.order())) {
  const Natural base = group.generators(1, Device("cpu")).front();
  if (group.is_curve()) {
    power_of_base_ = secret_multiples_of(base);
    return;
  }
  power_of_base_ = [group, base = limbs_of(base), modulus = limbs_of(group.modulus())](const Limb* scalar, Word* out) {
    std::vector<Limb> result(modulus.size());
    power(base, scalar, group.order().bits(), modulus, result.data());
    std::memcpy(out, result.data(), group.modulus().words().size_bytes());
  };
}

template <class Compute>
Scalars ScalarField::reduced(std::size_t count, std::size_t nanoseconds, const Compute& compute) const {
  Scalars results(count * limbs());
  parallel_for(count, nanoseconds, [&](std::size_t i) {
    Sum sum(limbs());
    compute(i * limbs(), sum);
    Scalars scratch(mpn_sec_div_r_itch(size_of(sum.value), size_of(order_)));
    mpn_sec_div_r(sum.value.data(), size_of(sum.value), order_.data(), size_of(order_), scratch.data());
    std::copy_n(sum.value.begin(), limbs(), &results[i * limbs()]);
  });
  return results;
}

Scalars ScalarField::draw(std::size_t count, const std::function<void(std::span<std::uint8_t>)>& fill) const {
  const std::size_t each = limbs() + kSurplusLimbs;
  Scalars stream(count * each);
  fill(bytes_of(std::span(stream)));
  return reduced(count, 200,
                 [&](std::size_t at, Sum& sum) { std::copy_n(&stream[at / limbs() * each], each, sum.value.begin()); });
}

Scalars ScalarField::random(std::size_t count) const { return draw(count, crypto::fill_random); }

Scalars ScalarField::dot(const Scalars& secrets, const Matrices& rows) const {
  return reduced(rows.rows, 20 * rows.columns, [&](std::size_t at, Sum& sum) {
    std::vector<Limb> symbol(limbs());
    for (std::size_t j = 0; j < rows.columns; ++j) {
      std::memcpy(symbol.data(), rows.at(0, at / limbs(), j), rows.words * sizeof(Word));
      sum.add_product(&secrets[j * limbs()], symbol.data());
    }
  });
}

Scalars ScalarField::add(const Scalars& a, const Scalars& b) const {
  return reduced(a.size() / limbs(), 200, [&](std::size_t at, Sum& sum) {
    sum.value[limbs()] = mpn_add_n(sum.value.data(), &a[at], &b[at], size_of(order_));
  });
}

Scalars ScalarField::multiply(const Scalars& a, const Scalars& b) const {
  return reduced(a.size() / limbs(), 200, [&](std::size_t at, Sum& sum) { sum.add_product(&a[at], &b[at]); });
}

Scalars ScalarField::negated_inverses(const Scalars& a) const {
  const std::vector<Limb> exponent = limbs_of(to_natural(to_mpz(group_.order()) - 2));
  return reduced(a.size() / limbs(), kNanosecondsPerPower, [&](std::size_t at, Sum& sum) {
    power(std::span(a).subspan(at, limbs()), exponent.data(), group_.order().bits(), order_, sum.value.data());
    mpn_sub_n(sum.value.data(), order_.data(), sum.value.data(), size_of(order_));
  });
}

void ScalarField::reveal(const Scalars& scalars, Bytes& list) const {
  const auto* const words = reinterpret_cast<const Word*>(scalars.data());
  append_packed(list, Matrices::dense(words, {1, 1, scalars.size() / limbs()}, 64 * limbs()),
                group_.order().bytes().size());
}

void ScalarField::reveal_powers(const Scalars& scalars, Bytes& list) const {
  const OwnedMatrices powers = OwnedMatrices::on_host({scalars.size() / limbs(), 1, 1}, group_.modulus().bits());
  parallel_for(powers.count, kNanosecondsPerPower,
               [&](std::size_t i) { power_of_base_(&scalars[i * limbs()], powers.at(i)); });
  append_packed(list, powers, group_.modulus().bytes().size());
}

}  // namespace hashweave::secret
