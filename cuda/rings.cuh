// The compiled widths. A modulus is padded up to the nearest.
#pragma once

#include "hashweave/device/montgomery.hpp"
#include "hashweave/natural.hpp"

namespace hashweave::cuda {

/// A modulus of one word, which may be even, behind Montgomery's interface with a radix of 1.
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
    return residue(std::uint64_t{a.limb[0]} * *b);
  }
  [[nodiscard]] __device__ Value reduce(Value a) const { return residue(a.limb[0]); }
  [[nodiscard]] __device__ Value add(Value a, Value b) const { return residue(std::uint64_t{a.limb[0]} + b.limb[0]); }
  [[nodiscard]] __device__ Value subtract(Value a, Value b) const { return add(a, {{modulus_ - b.limb[0]}}); }

 private:
  [[nodiscard]] __device__ Value residue(std::uint64_t value) const { return {{static_cast<Word>(value % modulus_)}}; }

  Word modulus_;
};

template <int Lanes, int Limbs>
using TeamRing = device::Montgomery<device::WarpTeam<Lanes>, Limbs>;
template <int Limbs>
using SoloRing = device::Montgomery<device::SoloTeam, Limbs>;

/// `Dense` wastes least of the multiply unit. `Spread` has more lanes to a number, for work too serial to fill a card.
template <class DenseRing, class SpreadRing = DenseRing>
struct Width {
  using Dense = DenseRing;
  using Spread = SpreadRing;
  static constexpr unsigned kWords = Dense::kWords;
  static constexpr unsigned kRadixBits = kWords == 1 ? 0 : kWords * kWordBits;

  static typename Dense::Modulus modulus(const Natural& value) {
    return Dense::Modulus::from_words(value.words().data(), static_cast<int>(value.words().size()));
  }
};

template <class Visit>
auto with_width(const Natural& modulus, const Visit& visit) {
  const std::size_t words = modulus.words().size();
  if (words <= 1) return visit(Width<WordRing>());
  if (words <= 10) return visit(Width<SoloRing<10>>());
  if (words <= 32) return visit(Width<SoloRing<32>, TeamRing<4, 8>>());
  if (words <= 64) return visit(Width<TeamRing<2, 32>, TeamRing<8, 8>>());
  if (words <= 96) return visit(Width<TeamRing<4, 24>, TeamRing<8, 12>>());
  return visit(Width<TeamRing<4, 32>, TeamRing<8, 16>>());
}

template <class Ring>
inline constexpr unsigned kLanesOf = Ring::Value::Team::kLanes;

/// From one number to the next in shared memory: an odd count of accesses, so that teams use different banks.
template <class Ring>
inline constexpr int kSharedPitch = (Ring::kWords / Ring::kAlignment | 1) * Ring::kAlignment;

}  // namespace hashweave::cuda
