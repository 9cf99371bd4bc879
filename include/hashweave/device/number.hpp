// Fixed-width integers spread over the lanes of a team.
#pragma once

#include "hashweave/device/team.hpp"

namespace hashweave::device {

/// One lane's share of an integer below R = 2^(32 * kWords). Every lane of the team must make each call.
template <class TeamType, int Limbs>
struct Number {
  using Team = TeamType;
  static constexpr int kLimbs = Limbs;
  static constexpr int kWords = Team::kLanes * Limbs;

  Word limb[Limbs];

  /// Reads `count` <= kWords words, and takes the rest as zero.
  HASHWEAVE_INLINE static Number load(const Word* words, int count) {
    Number result;
    const int first = Team::lane() * Limbs;
    if (is_whole_and_aligned(words, count)) {
      HASHWEAVE_UNROLL
      for (int i = 0; i < Limbs; i += kRun) {
        const Run run = *reinterpret_cast<const Run*>(words + first + i);
        HASHWEAVE_UNROLL
        for (int j = 0; j < kRun; ++j) result.limb[i + j] = run.words[j];
      }
      return result;
    }
    HASHWEAVE_UNROLL
    for (int i = 0; i < Limbs; ++i) result.limb[i] = first + i < count ? words[first + i] : 0;
    return result;
  }

  /// Writes the lowest `count` <= kWords words.
  HASHWEAVE_INLINE void store(Word* words, int count) const {
    const int first = Team::lane() * Limbs;
    if (is_whole_and_aligned(words, count)) {
      HASHWEAVE_UNROLL
      for (int i = 0; i < Limbs; i += kRun) {
        Run run;
        HASHWEAVE_UNROLL
        for (int j = 0; j < kRun; ++j) run.words[j] = limb[i + j];
        *reinterpret_cast<Run*>(words + first + i) = run;
      }
      return;
    }
    HASHWEAVE_UNROLL
    for (int i = 0; i < Limbs; ++i) {
      if (first + i < count) words[first + i] = limb[i];
    }
  }

  /// Adds `other` if `enabled`, modulo R. Returns the carry out of the whole number.
  HASHWEAVE_INLINE bool add(const Number& other, bool enabled = true) {
    CarryChain chain;
    HASHWEAVE_UNROLL
    for (int i = 0; i < Limbs; ++i) limb[i] = chain.add(limb[i], enabled ? other.limb[i] : 0);
    return ripple<false>(chain.carry() != 0);
  }

  /// Subtracts `other` if `enabled`, modulo R. Returns the borrow out of the whole number.
  HASHWEAVE_INLINE bool subtract(const Number& other, bool enabled = true) {
    CarryChain chain;
    HASHWEAVE_UNROLL
    for (int i = 0; i < Limbs; ++i) limb[i] = chain.subtract(limb[i], enabled ? other.limb[i] : 0);
    return ripple<true>(chain.borrow() != 0);
  }

  /// Adds each lane's `overflow` word, which is under 2^31, just above that lane's limbs. Returns whether the sum
  /// reached R.
  HASHWEAVE_INLINE bool absorb(Word overflow) {
    if constexpr (Team::kLanes == 1) {
      return overflow != 0;
    } else {
      const Word below = Team::from_lane(overflow, Team::lane() + Team::kLanes - 1);
      const bool carried = ripple<false>(add_word<false>(Team::lane() == 0 ? 0 : below));
      return (Team::ballot(overflow != 0) >> (Team::kLanes - 1) != 0) || carried;
    }
  }

 private:
  // The most words that one access can move.
  static constexpr int kRun = Limbs % 4 == 0 ? 4 : 2 - Limbs % 2;
  struct alignas(4 * kRun) Run {
    Word words[kRun];
  };

  HASHWEAVE_INLINE static bool is_whole_and_aligned(const Word* words, int count) {
    return count == kWords && reinterpret_cast<std::uintptr_t>(words) % sizeof(Run) == 0;
  }

  // Within this lane alone.
  template <bool Subtract>
  HASHWEAVE_INLINE bool add_word(Word word) {
    CarryChain chain;
    HASHWEAVE_UNROLL
    for (int i = 0; i < Limbs; ++i) {
      const Word term = i == 0 ? word : 0;
      limb[i] = Subtract ? chain.subtract(limb[i], term) : chain.add(limb[i], term);
    }
    return (Subtract ? chain.borrow() : chain.carry()) != 0;
  }

  // Settles the carries between lanes at once: a lane passes one on only if all its bits are set (or, for a borrow,
  // clear), so adding the two ballots as integers ripples them just as the limbs would.
  template <bool Subtract>
  HASHWEAVE_INLINE bool ripple(bool generated) {
    if constexpr (Team::kLanes == 1) {
      return generated;
    } else {
      Word saturated = ~0U;
      HASHWEAVE_UNROLL
      for (int i = 0; i < Limbs; ++i) saturated &= Subtract ? ~limb[i] : limb[i];
      const Word passing = Team::ballot(saturated == ~0U);
      const Word incoming = ((Team::ballot(generated) << 1) + passing) ^ passing;
      add_word<Subtract>(incoming >> Team::lane() & 1);
      return incoming >> Team::kLanes != 0;
    }
  }
};

}  // namespace hashweave::device
