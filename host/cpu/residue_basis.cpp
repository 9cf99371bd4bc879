#include "cpu/residue_basis.hpp"

#include <algorithm>
#include <array>

#include "base/gmp.hpp"
#include "base/locks.hpp"
#include "base/matrices.hpp"

namespace hashweave::cpu {
namespace {

constexpr std::size_t kKeptBases = 16;
constexpr unsigned kAddendTopBits = 12;

struct SmallPrime {
  unsigned value;
  double product_bits;  // the product of the primes up to this one is over 2^product_bits by 1%
};

// Largest first. Above 512, the quotient of a 32-bit sum is small enough to be rounded by an addition.
constexpr auto kSmallPrimes = [] {
  std::array<SmallPrime, 840> primes{};
  double fraction = 0.99;
  unsigned bits = 0;
  unsigned candidate = 2 * (kMaxResidue - kReductionError) + 1;
  for (SmallPrime& prime : primes) {
    const auto is_composite = [&] {
      for (unsigned factor = 3; factor * factor <= candidate; factor += 2) {
        if (candidate % factor == 0) return true;
      }
      return false;
    };
    do candidate -= 2;
    while (is_composite());
    fraction *= candidate;
    const int whole = std::bit_width(static_cast<unsigned>(fraction)) - 1;
    fraction /= 1 << whole;
    bits += whole;
    prime = {candidate, bits + fraction - 1};  // the chord lies under the logarithm
  }
  return primes;
}();
static_assert(kSmallPrimes.back().value > 512);

std::int32_t centred(std::int64_t value, std::int64_t prime) {
  return static_cast<std::int32_t>((value + prime / 2) % prime - prime / 2);
}

Pair half_of_pair(std::int64_t value, std::size_t half) { return (static_cast<Pair>(value) & 0xFFFF) << 16 * half; }

class ConversionTables {
 public:
  ConversionTables(unsigned primes, unsigned words)
      : primes_(primes), words_(words), powers_(primes_ * words_), flips_(primes_ * words_) {}

  void set(std::size_t index, std::int64_t weight) {
    const std::int64_t prime = kSmallPrimes[index].value;
    std::int64_t flips = 0;
    for (std::size_t limb = 0; limb < 2 * words_; ++limb, weight = (weight << 16) % prime) {
      powers_[index * words_ + limb / 2] |= half_of_pair(centred(weight, prime), limb % 2);
      flips += weight << 15;
      flips_[limb / 2 * primes_ + index] = centred(flips, prime);
    }
  }
  [[nodiscard]] Conversion view() const { return {powers_.data(), flips_.data()}; }

 private:
  std::size_t primes_, words_;
  std::vector<Pair> powers_;
  std::vector<std::int32_t> flips_;
};

class Tables {
 public:
  Tables(Natural its_modulus, unsigned primes)
      : modulus(std::move(its_modulus)),
        words_(words_for(modulus.bits() + 1)),
        pitch_(divide_up(primes, 2) + kCorrectionPairs),
        left_(primes, words_),
        right_(primes, words_),
        recombination_((4 + 2 * words_) * pitch_) {
    mpz_class product = 1;
    for (unsigned i = 0; i < primes; ++i) product *= values_.emplace_back(kSmallPrimes[i].value);
    for (unsigned i = 0; i < primes; ++i) {
      const mpz_class others = product / values_[i];
      reciprocals_.push_back(1.0F / static_cast<float>(values_[i]));
      left_.set(i, modular_inverse(others, values_[i]).get_si());
      right_.set(i, 1);
      set_limbs(0, 2, i, (power_of_two(32) + values_[i] / 2) / values_[i]);
      set_limbs(4, 2 * words_, i, set_fraction(i, others));
    }
    const std::size_t laps = 2 * (pitch_ - kCorrectionPairs);
    const unsigned addend_shift = std::max(modulus.bits(), kAddendTopBits) - kAddendTopBits;
    const mpz_class addend_unit = power_of_two(addend_shift);
    set_limbs(4, 2 * words_, laps, set_fraction(laps, q_ - product % q_));
    set_limbs(4, 2 * words_, laps + 1, set_fraction(laps + 1, addend_unit) - addend_unit);
    set_limbs(4, 2 * words_, laps + 2, -q_);
    set_limbs(4, 2 * words_, laps + 3, -q_ << kQuotientSplit);
    basis = {primes,       words_,        addend_shift,         values_.data(), reciprocals_.data(),
             left_.view(), right_.view(), recombination_.data()};
  }

  Natural modulus;
  ResidueBasis basis{};

 private:
  // Adding 2^15 to every limb, and taking it off each again, makes the limbs signed.
  void set_limbs(std::size_t first_row, std::size_t limbs, std::size_t term, mpz_class value) {
    value += (power_of_two(16 * limbs) - 1) / 0xFFFF * 0x8000;
    mpz_fdiv_r_2exp(value.get_mpz_t(), value.get_mpz_t(), 16 * limbs);
    for (std::size_t i = 0; i < limbs; ++i) {
      const mp_limb_t four = mpz_getlimbn(value.get_mpz_t(), static_cast<mp_size_t>(i / 4));
      const auto limb = static_cast<std::int64_t>(four >> i % 4 * 16 & 0xFFFF);
      recombination_[(first_row + i) * pitch_ + term / 2] |= half_of_pair(limb - 0x8000, term % 2);
    }
  }

  // Gives the constant that is congruent to `value`, and whose fraction of the modulus fits two signed limbs.
  mpz_class set_fraction(std::size_t term, const mpz_class& value) {
    const mpz_class constant = value % q_;
    const mpz_class fraction = ((constant << 33) + q_) / (2 * q_);
    set_limbs(2, 2, term, fraction);
    return fraction < 0x7FFF'8000 ? constant : mpz_class(constant - q_);
  }

  mpz_class q_ = to_mpz(modulus);
  unsigned words_;
  std::size_t pitch_;
  ConversionTables left_, right_;
  std::vector<Word> values_;
  std::vector<float> reciprocals_;
  std::vector<Pair> recombination_;
};

}  // namespace

unsigned residue_primes(double sum_bits) {
  const auto* const last = std::ranges::lower_bound(kSmallPrimes, sum_bits, {}, &SmallPrime::product_bits);
  return last == kSmallPrimes.end() ? 0 : last - kSmallPrimes.begin() + 1;
}

std::shared_ptr<const ResidueBasis> residue_basis(const Natural& modulus, unsigned primes) {
  static constinit BriefMutex mutex;
  static constinit std::array<std::shared_ptr<const Tables>, kKeptBases> latest_first;
  std::unique_lock lock(mutex);
  auto* found = std::ranges::find_if(latest_first, [&](const auto& tables) {
    return tables && tables->basis.primes == primes && tables->modulus == modulus;
  });
  if (found == latest_first.end()) {
    lock.unlock();  // The tables for the widest modulus take milliseconds.
    auto tables = std::make_shared<const Tables>(modulus, primes);
    lock.lock();
    *--found = std::move(tables);
  }
  std::rotate(latest_first.begin(), found, found + 1);
  return {latest_first.front(), &latest_first.front()->basis};
}

}  // namespace hashweave::cpu
