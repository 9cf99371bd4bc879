#include "reference/powers.hpp"

#include "base/threads.hpp"
#include "reference/number_list.hpp"
#include "reference/ristretto.hpp"

namespace hashweave::reference {
namespace {

struct Residues {
  using Element = mpz_class;

  mpz_class modulus;

  static constexpr std::size_t kCoordinates = 1;
  static std::array<mpz_class*, kCoordinates> coordinates(Element& element) { return {&element}; }

  static Element identity() { return 1; }
  static Element read(std::span<const Word> words) { return to_mpz(words); }
  static void write(const Element& element, std::span<Word> words) { store(element, words); }
  [[nodiscard]] Element multiply(const Element& a, const Element& b) const { return a * b % modulus; }

  // A long exponent goes in segments, between which the work can be interrupted.
  [[nodiscard]] Element power(const Element& base, std::span<const Word> exponent) const {
    constexpr std::size_t kSegmentWords = 256;
    const auto raise = [&](mpz_class value, const mpz_class& by) {
      check_interrupt();
      mpz_powm(value.get_mpz_t(), value.get_mpz_t(), by.get_mpz_t(), modulus.get_mpz_t());
      return value;
    };
    std::size_t start = (exponent.size() - 1) / kSegmentWords * kSegmentWords;
    mpz_class result = raise(base, to_mpz(exponent.subspan(start)));
    while (start > 0) {
      start -= kSegmentWords;
      result = multiply(raise(result, power_of_two(kSegmentWords * kWordBits)),
                        raise(base, to_mpz(exponent.subspan(start, kSegmentWords))));
    }
    return result;
  }
};

template <class Arithmetic>
class RadixTable final : public PowerTable {
  using Element = typename Arithmetic::Element;

 public:
  RadixTable(Arithmetic arithmetic, const Matrices& bases, unsigned exponent_bits)
      : on_(std::move(arithmetic)),
        digits_(divide_up(exponent_bits, 4)),
        powers_(bases.columns * digits_ * Arithmetic::kCoordinates, bases.words) {
    std::size_t next = 0;
    for (std::size_t k = 0; k < bases.columns; ++k) {
      Element power = on_.read(bases.element(0, 0, k));
      for (std::size_t i = 0; i < digits_; ++i) {
        if (i > 0) power = on_.power(power, std::array<Word, 1>{16});
        for (const mpz_class* coordinate : on_.coordinates(power)) powers_.set(next++, *coordinate);
      }
    }
  }

  void evaluate(const Matrices& exponents, const Matrices& out) const override {
    for (std::size_t r = 0; r < exponents.rows; ++r) {
      Element product = on_.identity();
      for (std::size_t k = 0; k < exponents.columns; ++k)
        product = on_.multiply(product, power(k, exponents.element(0, r, k)));
      on_.write(product, out.element(0, r, 0));
    }
  }

  bool build(double /*share*/) override { return true; }

 private:
  // Base k to the power 16^i.
  [[nodiscard]] Element stored(std::size_t k, std::size_t i) const {
    Element element;
    std::size_t next = (k * digits_ + i) * Arithmetic::kCoordinates;
    for (mpz_class* coordinate : on_.coordinates(element)) *coordinate = powers_.get(next++);
    return element;
  }

  // A power whose digit is j enters `running` in round j, and so is multiplied into the result j times.
  [[nodiscard]] Element power(std::size_t k, std::span<const Word> exponent) const {
    check_interrupt();
    Element result = on_.identity();
    Element running = on_.identity();
    for (Word digit = 15; digit >= 1; --digit) {
      for (std::size_t i = 0; i < std::min(digits_, exponent.size() * 8); ++i) {
        if ((exponent[i / 8] >> (i % 8 * 4) & 15) == digit) running = on_.multiply(running, stored(k, i));
      }
      result = on_.multiply(result, running);
    }
    return result;
  }

  Arithmetic on_;
  std::size_t digits_;
  NumberList powers_;
};

template <class Visit>
auto with_arithmetic(const GroupLaw& law, const Visit& visit) {
  return law.match([&](const Natural& modulus) { return visit(Residues{to_mpz(modulus)}); },
                   [&] { return visit(Ristretto{}); });
}

}  // namespace

void multi_power(const GroupLaw& law, const Matrices& bases, const Matrices& exponents, const Matrices& out) {
  with_arithmetic(law, [&](const auto& on) {
    for (std::size_t s = 0; s < out.count; ++s) {
      for (std::size_t r = 0; r < out.rows; ++r) {
        auto product = on.identity();
        for (std::size_t k = 0; k < bases.columns; ++k)
          product = on.multiply(product, on.power(on.read(bases.element(s, 0, k)), exponents.element(s, r, k)));
        on.write(product, out.element(s, r, 0));
      }
    }
  });
}

std::unique_ptr<PowerTable> tabulate(const GroupLaw& law, const Matrices& bases, unsigned exponent_bits) {
  return with_arithmetic(law, [&]<class Arithmetic>(const Arithmetic& on) -> std::unique_ptr<PowerTable> {
    return std::make_unique<RadixTable<Arithmetic>>(on, bases, exponent_bits);
  });
}

}  // namespace hashweave::reference
