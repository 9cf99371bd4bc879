#include "cuda/known_answers.hpp"

#include "base/gmp.hpp"
#include "base/packing.hpp"
#include "base/philox.hpp"
#include "compute/subset_table.hpp"
#include "cuda/kernels.hpp"
#include "hashweave/error.hpp"
#include "reference/backend.hpp"

namespace hashweave::cuda {
namespace {

constexpr Word kWordPrime = 4294967291;  // the largest

// The largest prime that the tensor cores take.
Natural tensor_prime() { return to_natural(power_of_two(kTensorModulusBits) - 93); }

// Fills all the words of the kernels that serve `modulus`, with long runs of ones for carries to cross. An odd one is a
// power of a prime, so that elimination can divide by nearly every number.
Natural stand_in(const Natural& modulus) {
  const unsigned words = engine_words(modulus);
  mpz_class power;
  mpz_ui_pow_ui(power.get_mpz_t(), kWordPrime, words);
  const bool even = words > 1 && modulus.words()[0] % 2 == 0;
  return to_natural(even ? mpz_class(power + 1) : power);
}

OwnedMatrices copy_of(const Matrices& numbers) {
  const OwnedMatrices copy = OwnedMatrices::on_host(numbers, numbers.bits);
  std::ranges::copy(numbers.all_words(), copy.data);
  return copy;
}

bool are_equal(const Matrices& a, const Matrices& b) { return std::ranges::equal(a.all_words(), b.all_words()); }

Matrices view_of(std::span<std::int32_t> pivots) {
  return Matrices::dense(reinterpret_cast<Word*>(pivots.data()), {1, 1, pivots.size()}, kWordBits);
}

std::int32_t* as_pivots(const Matrices& list) { return reinterpret_cast<std::int32_t*>(list.data); }

/// Each problem is the same in every process, and returns whether the card solved it.
class Problems {
 public:
  explicit Problems(Lane& lane) : lane_(lane) {}

  bool solve(Family family, const GroupLaw* law) {
    switch (family) {
      case Family::kEncoding:
        return product(tensor_prime(), {16, 40, 8}, Natural(UINT32_MAX), encode_product);
      case Family::kResidueProduct:
        return product(tensor_prime(), {16, 40, 8}, tensor_prime(),
                       [&](Lane& lane, const Natural& q, const Product& p) {
                         residue_product(lane, q, lane.input<Word>(residue_tables(q)), p);
                       });
      case Family::kTiledProduct:
        return product(stand_in(law->bound()), {2, 2, 3}, stand_in(law->bound()), tiled_product);
      case Family::kElimination:
        return elimination(stand_in(law->bound()));
      case Family::kBlockElimination:
        return block_elimination(law->bits() <= kWordBits ? Natural(kWordPrime) : tensor_prime());
      case Family::kChains:
        return chains(
            law->match([](const Natural& modulus) { return GroupLaw(stand_in(modulus)); }, [&] { return *law; }));
      case Family::kElementwise:
        return std::ranges::all_of(std::array{Operation::kAdd, Operation::kSubtract, Operation::kMultiply},
                                   [&](Operation operation) { return elementwise(operation, stand_in(law->bound())); });
      case Family::kIntegers:
        return integer_products() && integer_quotients();
      case Family::kWords:
        return random_words() && gathering() && strided_copy() && resizing() && survey();
    }
    return false;
  }

 private:
  OwnedMatrices below(const Natural& bound, Extent extent) {
    const OwnedMatrices numbers = OwnedMatrices::on_host(extent, bound.bits());
    std::ranges::generate(numbers.all_words(), std::ref(random_));
    for (std::size_t i = 0; i < numbers.elements(); ++i) {
      const std::span<Word> number = numbers.one_by_one().row(i, 0);
      store(to_mpz(number) % to_mpz(bound), number);
    }
    return numbers;
  }

  OwnedMatrices of_words(unsigned words, Extent extent) {
    return below(to_natural(power_of_two(std::size_t{words} * kWordBits) - 1), extent);
  }

  // Each side is given its own copy of `start` to fill or change.
  template <class OnCard, class OnHost>
  bool agree(const Matrices& start, const OnCard& on_card, const OnHost& on_host) {
    const OwnedMatrices found = copy_of(start);
    const OwnedMatrices known = copy_of(start);
    on_host(known);
    on_card(lane_.output(found, true));
    lane_.wait();
    return are_equal(found, known);
  }

  struct ProductShape {
    std::size_t rows, terms, columns;
  };

  template <class Kernel>
  bool product(const Natural& modulus, ProductShape shape, const Natural& left_bound, const Kernel& kernel) {
    const OwnedMatrices left = below(left_bound, {1, shape.rows, shape.terms});
    const OwnedMatrices right = below(modulus, {1, shape.terms, shape.columns});
    return agree(
        below(modulus, {1, shape.rows, shape.columns}),
        [&](const Matrices& out) { kernel(lane_, modulus, {lane_.input(left), lane_.input(right), out, true}); },
        [&](const Matrices& out) { reference_.product(modulus, left, right, out, true); });
  }

  // The division is left out: it is a chain, and would take a tenth of a second at the widest modulus.
  bool elimination(const Natural& modulus) {
    const OwnedMatrices tableau = below(modulus, {1, 2, 3});
    std::array<std::int32_t, 2> known_pivots{kNoPivot, kNoPivot};
    std::array<std::int32_t, 2> pivots = known_pivots;
    const OwnedMatrices found = OwnedMatrices::on_host({1, 1, tableau.elements() + 1}, modulus.bits());
    const OwnedMatrices on_card =
        eliminate_without_division(lane_, modulus, lane_.input(tableau), as_pivots(lane_.input(view_of(pivots))),
                                   as_pivots(lane_.output(view_of(pivots))));
    lane_.download(on_card, found);
    reference_.eliminate(modulus, tableau, known_pivots, {});
    lane_.wait();
    const mpz_class denominator = to_mpz(found.element(0, 0, tableau.elements()));
    bool right = pivots == known_pivots && denominator != 0;
    for (std::size_t i = 0; i < tableau.elements(); ++i) {
      const mpz_class known = to_mpz(tableau.one_by_one().row(i, 0)) * denominator % to_mpz(modulus);
      right = right && known == to_mpz(found.element(0, 0, i));
    }
    return right;
  }

  // Two leaves and a column beside them take every kind of step.
  bool block_elimination(const Natural& prime) {
    constexpr std::size_t kRows = 18;
    std::vector<std::int32_t> known_pivots(kRows, kNoPivot);
    std::vector<std::int32_t> pivots(kRows);
    const auto on_card = [&](const Matrices& tableau) {
      eliminate_by_blocks(lane_, Goal::kSolution, prime, lane_.input<Word>(residue_tables(prime)), tableau,
                          as_pivots(lane_.output(view_of(pivots))));
    };
    const auto on_host = [&](const Matrices& tableau) { reference_.eliminate(prime, tableau, known_pivots, {}); };
    return agree(below(prime, {1, kRows, kRows + 1}), on_card, on_host) && pivots == known_pivots;
  }

  // Three bases in groups of two take all three programs.
  bool chains(const GroupLaw& law) {
    const Natural exponent_bound(200);
    const OwnedMatrices bases = below(law.bound(), {1, 1, 3});
    if (law.modulus() == nullptr) {
      const Natural generator = Natural::parse("0x762d8de04559a6b68ddd82a56a0be3585f5100c561a984a8714ebc6a0aaef2e2");
      reference_.power(law, Matrices::dense(generator.words().data(), {}, law.bits()).repeated(bases.columns),
                       below(exponent_bound, {bases.columns, 1, 1}), bases.one_by_one());
    }
    const OwnedMatrices exponents = below(exponent_bound, {1, 2, bases.columns});
    const auto on_card = [&](const Matrices& out) {
      const std::unique_ptr<ChainEngine> engine = make_engine(lane_, law);
      SubsetTable(*engine, lane_.input(bases), {bases.columns, 2}).evaluate(*engine, lane_.input(exponents), out);
    };
    return agree(OwnedMatrices::zeros({1, exponents.rows, 1}, law.bits()), on_card,
                 [&](const Matrices& out) { reference_.multi_power(law, bases, exponents, out); });
  }

  bool elementwise(Operation operation, const Natural& modulus) {
    const OwnedMatrices a = below(modulus, {4, 1, 1});
    const OwnedMatrices b = below(modulus, a);
    return agree(
        a,
        [&](const Matrices& out) { cuda::elementwise(lane_, operation, modulus, lane_.input(a), lane_.input(b), out); },
        [&](const Matrices& out) { reference_.elementwise(operation, modulus, a, b, out); });
  }

  bool integer_products() {
    const OwnedMatrices a = of_words(6, {4, 1, 1});
    const OwnedMatrices b = of_words(4, a);
    return agree(
        of_words(a.words + b.words, a),
        [&](const Matrices& out) { multiply_integers(lane_, lane_.input(a), lane_.input(b), out); },
        [&](const Matrices& out) { reference_.multiply_integers(a, b, out); });
  }

  bool integer_quotients() {
    const OwnedMatrices numbers = of_words(8, {4, 1, 1});
    const OwnedMatrices known_remainders = copy_of(numbers);
    const OwnedMatrices divisors = of_words(4, numbers);
    const auto on_card = [&](const Matrices& out) {
      divide_integers(lane_, lane_.output(numbers, true), lane_.input(divisors), out);
    };
    const auto on_host = [&](const Matrices& out) { reference_.divide_integers(known_remainders, divisors, out); };
    return agree(numbers, on_card, on_host) && are_equal(numbers, known_remainders);
  }

  bool random_words() {
    const std::array<std::uint64_t, 2> seeds{1, UINT64_MAX};
    return agree(
        of_words(1, {1, seeds.size(), 7}),
        [&](const Matrices& out) { cuda::random_words(lane_, lane_.input<std::uint64_t>(seeds), out); },
        [&](const Matrices& out) { reference_.random_words(seeds, out); });
  }

  bool gathering() {
    const OwnedMatrices from = of_words(3, {4, 1, 1});
    const std::array<std::int64_t, 4> offsets{9, 0, 6, 0};
    const auto on_card = [&](const Matrices& out) {
      move(lane_, Direction::kGather, lane_.input(from).data, lane_.input<std::int64_t>(offsets), out);
    };
    return agree(from, on_card,
                 [&](const Matrices& out) { reference_.move(Direction::kGather, from.data, offsets, out); });
  }

  bool strided_copy() {
    const OwnedMatrices from = of_words(3, {1, 2, 4});
    const auto transposing = [](const Matrices& in, const Matrices& out) {
      return StridedCopy({2, 4}, 3, in.data, {12, 3}, out.data, {3, 6});
    };
    return agree(
        from, [&](const Matrices& out) { copy(lane_, transposing(lane_.input(from), out)); },
        [&](const Matrices& out) { reference_.copy(transposing(from, out)); });
  }

  bool resizing() {
    const OwnedMatrices from = of_words(2, {2, 2, 3});
    return agree(
        of_words(3, from), [&](const Matrices& out) { copy_numbers(lane_, lane_.input(from), out); },
        [&](const Matrices& out) { hashweave::copy_numbers(from, out); });
  }

  bool survey() {
    const OwnedMatrices numbers = below(tensor_prime(), {1, 1, 40});
    const Natural bound = to_natural(to_mpz(tensor_prime()) / 8 * 7);
    SurveyResult found;
    const Matrices words = Matrices::dense(reinterpret_cast<Word*>(&found), {}, 8 * sizeof found);
    cuda::survey(lane_, lane_.input(numbers), lane_.input(bound.words()),
                 reinterpret_cast<SurveyResult*>(lane_.output(words, true).data));
    lane_.wait();
    const Survey known = reference_.survey(numbers, bound);
    return found.bits == known.bits && found.first_not_below == known.first_not_below.value_or(~0ULL);
  }

  Lane& lane_;
  Backend& reference_ = reference::backend();
  Philox random_{1};
};

const char* name_of(Family family) {
  constexpr std::array kNames{"encoding",           "full-width products", "matrix products",
                              "elimination",        "block inversion",     "powers and hashes",
                              "element arithmetic", "integer arithmetic",  "moving and scanning numbers"};
  return kNames[static_cast<std::size_t>(family)];
}

}  // namespace

void require_known_answer(Lane& lane, Family family, const GroupLaw* law) {
  Card& card = lane.card();
  if (card.is_checking(lane)) return;
  // The width, the parity and the curve pick the kernels.
  const std::array<unsigned, 4> kernels{static_cast<unsigned>(family), law != nullptr ? engine_words(*law) : 0,
                                        law != nullptr ? law->bound().words()[0] % 2 : 0,
                                        law != nullptr && law->modulus() == nullptr ? 1U : 0U};
  auto outcome = card.checks.find(kernels);
  if (outcome == card.checks.end())
    outcome = card.checks.emplace(kernels, Problems(card.setup_lane()).solve(family, law)).first;
  if (outcome->second) return;
  throw DeviceError("cuda:" + std::to_string(card.ordinal()) + " gave a wrong answer when its kernels for " +
                    name_of(family) +
                    " were checked. The card, its driver or the compiler is faulty: use the device cpu");
}

}  // namespace hashweave::cuda
