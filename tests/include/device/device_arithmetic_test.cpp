// The headers in hashweave/device/, compiled for the host. Threads stand in for the lanes of a team.
#include <barrier>
#include <thread>

#include "hashweave/device/residue.hpp"
#include "support.hpp"

namespace hashweave::testing {
namespace {

template <int Lanes>
struct ThreadTeam {
  static constexpr int kLanes = Lanes;
  static inline thread_local int own_lane = 0;
  static inline std::barrier<> meeting{Lanes};
  static inline std::array<Word, Lanes> posted{};

  static int lane() { return own_lane; }
  static std::array<Word, Lanes> share(Word value) {
    posted[own_lane] = value;
    meeting.arrive_and_wait();
    const auto all = posted;
    meeting.arrive_and_wait();
    return all;
  }
  static Word from_lane(Word value, int lane) { return share(value)[lane % Lanes]; }
  static Word ballot(bool vote) {
    Word votes = 0;
    for (const Word bit : share(Word{vote} << own_lane)) votes |= bit;
    return votes;
  }
};

template <class Ring>
class DeviceArithmetic : public ::testing::Test {
 protected:
  using Value = typename Ring::Value;
  using Team = typename Value::Team;
  static constexpr int kWords = Ring::kWords;
  static constexpr int kTrials = Team::kLanes == 1 ? 2000 : 60;
  struct alignas(16) Words : std::array<Word, kWords> {};

  // Runs operation(ring, a, b, b's words) in every lane.
  static mpz_class compute(const mpz_class& p, const mpz_class& a, const mpz_class& b, const auto& operation) {
    std::array<Words, 4> words{};
    store(p, words[0]);
    store(a, words[1]);
    store(b, words[2]);
    const auto run = [&] {
      const Ring ring(Ring::Modulus::from_words(words[0].data(), kWords));
      operation(ring, Value::load(words[1].data(), kWords), Value::load(words[2].data(), kWords), words[2].data())
          .store(words[3].data(), kWords);
    };
    if constexpr (Team::kLanes == 1) {
      run();
    } else {
      std::vector<std::jthread> lanes;
      lanes.reserve(Team::kLanes);
      for (int lane = 0; lane < Team::kLanes; ++lane) {
        lanes.emplace_back([&, lane] {
          Team::own_lane = lane;
          run();
        });
      }
    }
    return to_mpz(words[3]);
  }

  mpz_class modulus(int trial) {
    if (trial % 3 == 0) return radix - 1 - 2 * numbers.uniform(60);
    return std::max<mpz_class>(3, numbers.awkward(trial % 3 == 1 ? radix : mpz_class(radix >> 63)) | 1);
  }

  Numbers numbers{4};
  const mpz_class radix = power_of_two(std::size_t{32} * kWords);
};

using Rings = ::testing::Types<device::Montgomery<device::SoloTeam, 10>, device::Montgomery<device::SoloTeam, 32>,
                               device::Montgomery<ThreadTeam<2>, 4>, device::Montgomery<ThreadTeam<4>, 2>>;
TYPED_TEST_SUITE(DeviceArithmetic, Rings);

TYPED_TEST(DeviceArithmetic, MultipliesAnyOperandsBelowTheRadix) {
  for (int trial = 0; trial < this->kTrials; ++trial) {
    const mpz_class p = this->modulus(trial);
    const mpz_class a = this->numbers.awkward(this->radix);
    const mpz_class b = this->numbers.awkward(trial % 2 == 0 ? this->radix : p);
    const mpz_class result =
        this->compute(p, a, b, [](auto& ring, auto x, auto, auto y) { return ring.multiply(x, y); });
    ASSERT_EQ(mpz_class(result * this->radix % p), mpz_class(a * b % p));
    ASSERT_TRUE(b >= p || result < 2 * p);
    ASSERT_EQ(this->compute(p, a, b, [](auto& ring, auto x, auto y, auto) { return ring.multiply(x, y); }), result);
    const mpz_class square = this->compute(p, a, b, [](auto& ring, auto x, auto, auto) { return ring.square(x); });
    ASSERT_EQ(mpz_class(square * this->radix % p), mpz_class(a * a % p));
  }
}

TYPED_TEST(DeviceArithmetic, AddsSubtractsAndReduces) {
  for (int trial = 0; trial < this->kTrials; ++trial) {
    const mpz_class p = this->modulus(trial);
    const mpz_class a = this->numbers.awkward(p);
    const mpz_class b = this->numbers.awkward(p);
    ASSERT_EQ(this->compute(p, a, b, [](auto& ring, auto x, auto y, auto) { return ring.add(x, y); }),
              mpz_class((a + b) % p));
    ASSERT_EQ(this->compute(p, a, b, [](auto& ring, auto x, auto y, auto) { return ring.subtract(x, y); }),
              mpz_class((p + a - b) % p));
    const mpz_class loose = a + p < this->radix ? mpz_class(a + p) : a;
    ASSERT_EQ(this->compute(p, loose, b, [](auto& ring, auto x, auto, auto) { return ring.reduce(x); }), a);
  }
}

TEST(DeviceResidues, FormulasGiveWhatTheyRead) {
  using Ring = device::Ring<device::SoloTeam, 12>;
  Numbers numbers(7);
  for (int trial = 0; trial < 500; ++trial) {
    const mpz_class p = (numbers.awkward(power_of_two(2 + trial * 382 / 499)) | 3);
    const std::size_t words = to_natural(p).words().size();
    const mpz_class bound = power_of_two(32 * words);
    const OwnedMatrices values = numbers.matrices({1, 1, 3}, bound, 32 * words);
    const auto modulus = Ring::Modulus::from_words(to_natural(p).words().data(), static_cast<int>(words));
    const Ring ring(modulus);
    const auto x = ring.load(values.at(0, 0, 0));
    const auto y = ring.load(values.at(0, 0, 1));
    ring.store(values.at(0, 0, 2), -(x * y - x.square()) + y);
    const mpz_class a = entry(values, 0, 0, 0);
    const mpz_class b = entry(values, 0, 0, 1);
    ASSERT_EQ(entry(values, 0, 0, 2), mpz_class((a * a + (p - 1) * a * b + b) % p));
  }
}

// Long runs of equal bits reach the rare cases: an estimate of 2^32, and a digit that must be taken back.
TEST(DeviceIntegers, MultiplyAndDivide) {
  Numbers numbers(8);
  for (unsigned trial = 0; trial < 100'000; ++trial) {
    std::vector<Word> a(1 + trial % 7);
    std::vector<Word> b(1 + trial % 5);
    const mpz_class x = numbers.awkward(power_of_two(32 * a.size()) - 1);
    const mpz_class y = 1 + numbers.awkward(power_of_two(32 * b.size() - trial % 31) - 1);
    store(x, a);
    store(y, b);
    std::vector<Word> product(a.size() + b.size(), 1);
    std::vector<Word> quotient(a.size(), 1);
    device::multiply_words(a.data(), a.size(), b.data(), b.size(), product.data());
    device::divide_words(a.data(), a.size(), b.data(), device::significant_words(b.data(), b.size()), quotient.data());
    ASSERT_EQ(to_mpz(product), mpz_class(x * y));
    ASSERT_EQ(to_mpz(quotient), mpz_class(x / y));
    ASSERT_EQ(to_mpz(a), mpz_class(x % y));
  }
}

}  // namespace
}  // namespace hashweave::testing
