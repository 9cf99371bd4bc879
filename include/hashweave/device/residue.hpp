// Integers modulo an odd number, with operators, for use in kernels. docs/cpp.md shows how.
#pragma once

#include "hashweave/device/integer.hpp"
#include "hashweave/device/montgomery.hpp"

namespace hashweave::device {

/// The integers modulo an odd number of at most 32 * Team::kLanes * Limbs bits. Make one in each thread.
template <class Team, int Limbs>
class Ring {
  using Arithmetic = Montgomery<Team, Limbs>;
  using Value = typename Arithmetic::Value;

 public:
  static constexpr int kWords = Arithmetic::kWords;

  /// Made on the host, and passed to a kernel by value.
  struct Modulus {
    OddModulus<kWords> odd;
    Word radix_squared[kWords];
    int words;  // of the modulus, and so of an element in an array

    /// The number must be odd and above 1, with no leading zero words, and have at most kWords.
    static Modulus from_words(const Word* modulus, int count) {
      Modulus result{OddModulus<kWords>::from_words(modulus, count), {}, count};
      Word power[2 * kWords + 1] = {};
      power[2 * kWords] = 1;
      divide_words(power, 2 * kWords + 1, modulus, count, nullptr);
      for (int i = 0; i < count; ++i) result.radix_squared[i] = power[i];
      return result;
    }
  };

  /// Always in Montgomery form and fully reduced. It must not outlive its ring.
  class Residue {
   public:
    HASHWEAVE_INLINE Residue operator+(const Residue& other) const { return {ring_, ring_->add(value_, other.value_)}; }
    HASHWEAVE_INLINE Residue operator-(const Residue& other) const {
      return {ring_, ring_->subtract(value_, other.value_)};
    }
    HASHWEAVE_INLINE Residue operator-() const { return {ring_, ring_->subtract({}, value_)}; }
    HASHWEAVE_INLINE Residue operator*(const Residue& other) const {
      return {ring_, ring_->reduce(ring_->multiply(value_, other.value_))};
    }
    [[nodiscard]] HASHWEAVE_INLINE Residue square() const { return {ring_, ring_->reduce(ring_->square(value_))}; }

   private:
    friend class Ring;
    HASHWEAVE_INLINE Residue(const Arithmetic* ring, const Value& value) : ring_(ring), value_(value) {}

    const Arithmetic* ring_;
    Value value_;
  };

  /// The modulus must outlive the ring.
  HASHWEAVE_INLINE explicit Ring(const Modulus& modulus) : modulus_(modulus), arithmetic_(modulus.odd) {}

  /// Reads a plain number as wide as the modulus, and reduces it.
  [[nodiscard]] HASHWEAVE_INLINE Residue load(const Word* words) const {
    return Residue(&arithmetic_, Value::load(words, modulus_.words)) *
           Residue(&arithmetic_, Value::load(modulus_.radix_squared, kWords));
  }

  /// Writes the plain, reduced number if `enabled`. A team with nothing to write must still make the call.
  HASHWEAVE_INLINE void store(Word* words, const Residue& residue, bool enabled = true) const {
    Value one{};
    one.limb[0] = Team::lane() == 0 ? 1 : 0;
    (residue * Residue(&arithmetic_, one)).value_.store(words, enabled ? modulus_.words : 0);
  }

 private:
  const Modulus& modulus_;
  Arithmetic arithmetic_;
};

}  // namespace hashweave::device
