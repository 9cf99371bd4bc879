// The headers in hashweave/device/, compiled for the host. Threads stand in for the lanes of a team.
#include <barrier>
#include <thread>

#include "hashweave/device/montgomery.hpp"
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

}  // namespace
}  // namespace hashweave::testing
