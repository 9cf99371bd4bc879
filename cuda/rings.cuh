// The compiled widths. A modulus is padded up to the nearest.
#pragma once

#include "compute/powers.hpp"
#include "hashweave/device/integer.hpp"
#include "hashweave/device/montgomery.hpp"

namespace hashweave::cuda {

/// Any modulus of one word, behind Montgomery's interface with a radix of 1.
class WordRing {
 public:
  using Value = device::Number<device::SoloTeam, 1>;
  static constexpr int kWords = 1;
  static constexpr int kAlignment = 1;
  struct Modulus {
    Word value;
    static Modulus from_words(const Word* words, int /*count*/) { return {words[0]}; }
  };

  __device__ explicit WordRing(const Modulus& modulus) : modulus_(modulus.value) {}
  [[nodiscard]] __device__ Value multiply(Value a, const Word* b) const {
    return {{static_cast<Word>(std::uint64_t{a.limb[0]} * *b % modulus_)}};
  }
  [[nodiscard]] __device__ Value square(Value a) const { return multiply(a, a.limb); }
  [[nodiscard]] __device__ static Value reduce(Value a) { return a; }
  [[nodiscard]] __device__ Value add(Value a, Value b) const { return subtract(a, {{modulus_ - b.limb[0]}}); }
  [[nodiscard]] __device__ Value subtract(Value a, Value b) const {
    return {{a.limb[0] - b.limb[0] + (a.limb[0] < b.limb[0] ? modulus_ : 0)}};
  }

 private:
  Word modulus_;
};

/// The same for a longer even modulus: a thread multiplies and divides in local memory, at the modulus's own length.
template <int Words>
class DividingRing {
 public:
  using Value = device::Number<device::SoloTeam, Words>;
  static constexpr int kWords = Words;
  static constexpr int kAlignment = 1;
  struct Modulus {
    Word words[Words];
    int count;
    static Modulus from_words(const Word* words, int count) {
      Modulus result{{}, count};
      std::copy_n(words, count, result.words);
      return result;
    }
  };

  __device__ explicit DividingRing(const Modulus& modulus) : modulus_(modulus) {}

  [[nodiscard]] __device__ Value multiply(const Value& a, const Word* b) const {
    Word product[2 * Words];
    device::multiply_words(a.limb, modulus_.count, b, modulus_.count, product);
    device::divide_words(product, 2 * modulus_.count, modulus_.words, modulus_.count, nullptr);
    Value result;
#pragma unroll 1
    for (int i = 0; i < Words; ++i) result.limb[i] = i < modulus_.count ? product[i] : 0;
    return result;
  }
  [[nodiscard]] __device__ Value square(const Value& a) const { return multiply(a, a.limb); }
  [[nodiscard]] __device__ static Value reduce(const Value& a) { return a; }
  [[nodiscard]] __device__ Value add(Value a, const Value& b) const {
    if (add_words(a, b.limb, 1) + add_words(a, modulus_.words, -1) < 0) add_words(a, modulus_.words, 1);
    return a;
  }
  [[nodiscard]] __device__ Value subtract(Value a, const Value& b) const {
    if (add_words(a, b.limb, -1) < 0) add_words(a, modulus_.words, 1);
    return a;
  }

 private:
  // a += sign * b. Returns the signed carry.
  __device__ int add_words(Value& a, const Word* b, int sign) const {
    std::int64_t carry = 0;
#pragma unroll 1
    for (int i = 0; i < modulus_.count; ++i, carry >>= kWordBits) {
      carry += a.limb[i] + sign * std::int64_t{b[i]};
      a.limb[i] = static_cast<Word>(carry);
    }
    return static_cast<int>(carry);
  }

  const Modulus& modulus_;
};

template <int Lanes, int Limbs>
using TeamRing = device::Montgomery<device::WarpTeam<Lanes>, Limbs>;
template <int Limbs>
using SoloRing = device::Montgomery<device::SoloTeam, Limbs>;

template <class Ring>
inline constexpr bool kIsMontgomery = std::is_same_v<typename Ring::Modulus, device::OddModulus<Ring::kWords>>;

/// `Dense` wastes least of the multiply unit. `Spread` has more lanes to a number, for work too serial to fill a card.
template <class DenseRing, class SpreadRing = DenseRing>
struct Width {
  using Dense = DenseRing;
  using Spread = SpreadRing;
  static constexpr unsigned kWords = Dense::kWords;
  static constexpr unsigned kRadixBits = kIsMontgomery<Dense> ? kWords * kWordBits : 0;

  static typename Dense::Modulus modulus(const Natural& value) {
    return Dense::Modulus::from_words(value.words().data(), static_cast<int>(value.words().size()));
  }
};

/// For a modulus that is odd or has one word, as every prime does.
template <class Visit>
auto with_prime_width(const Natural& modulus, const Visit& visit) {
  const std::size_t words = modulus.words().size();
  if (words <= 1) return visit(Width<WordRing>());
  if (words <= 10) return visit(Width<SoloRing<10>>());
  if (words <= 32) return visit(Width<SoloRing<32>, TeamRing<4, 8>>());
  if (words <= 64) return visit(Width<TeamRing<2, 32>, TeamRing<8, 8>>());
  if (words <= 96) return visit(Width<TeamRing<4, 24>, TeamRing<8, 12>>());
  return visit(Width<TeamRing<4, 32>, TeamRing<8, 16>>());
}

template <class Visit>
auto with_width(const Natural& modulus, const Visit& visit) {
  const std::size_t words = modulus.words().size();
  if (words == 1 || modulus.words()[0] % 2 == 1) return with_prime_width(modulus, visit);
  if (words <= 16) return visit(Width<DividingRing<16>>());
  return visit(Width<DividingRing<128>>());
}

template <class Ring>
inline constexpr unsigned kLanesOf = Ring::Value::Team::kLanes;

/// Of a block that stages a number or two for each team in shared memory.
template <class Ring>
inline constexpr unsigned kStagingThreads = Ring::Value::kLimbs > 32 ? 32 : 128;

/// From one number to the next in shared memory: an odd count of accesses, so that teams use different banks.
template <class Ring>
inline constexpr int kSharedPitch = (Ring::kWords / Ring::kAlignment | 1) * Ring::kAlignment;

/// A modulus with the square of its radix, for kernels that take and give plain numbers.
template <class Ring>
struct PlainModulus {
  typename Ring::Modulus modulus;
  alignas(16) Word radix_squared[Ring::kWords];

  template <class Width>
  static PlainModulus of(const Natural& value) {
    PlainModulus result{Width::modulus(value), {}};
    std::copy_n(chain_constants(value, Width::kRadixBits, Width::kWords).begin() + Width::kWords, Width::kWords,
                result.radix_squared);
    return result;
  }

  /// Makes up for one division by the radix.
  __device__ typename Ring::Value restore(const Ring& ring, const typename Ring::Value& value) const {
    if constexpr (kIsMontgomery<Ring>) return ring.reduce(ring.multiply(value, radix_squared));
    return value;
  }
};

}  // namespace hashweave::cuda
