// Numbers in vertical form: limb i of several numbers side by side in one vector.
//
// An instruction set is a type with:
//   kLanes, kBits           numbers to a vector, bits to a limb
//   kSplit                  whether a product comes in two halves of kBits, as with IFMA, or whole
//   Limb, Sum               vectors of limbs, and of column sums
//   add_low(sum, a, b)      sum + a * b, or + its low half if kSplit
//   add_high(sum, a, b)     sum + the high half of a * b, which belongs to the next column; sum alone if not kSplit
//   broadcast(value)        the value in every lane
//   broadcast_multiplier(p) the same from memory, for use only as a factor
//   in_register(limb)       the limb, loaded once however often it is used
#pragma once

#include <cstddef>
#include <cstring>
#include <utility>

#include "hashweave/types.hpp"

#define HASHWEAVE_UNROLLED _Pragma("GCC unroll 16")

namespace hashweave {

/// A count known at compile time. Code that takes `auto` counts unrolls for these and loops for plain integers.
template <unsigned Value>
struct Fixed {
  [[gnu::always_inline]] constexpr operator unsigned() const { return Value; }  // NOLINT(google-explicit-constructor)
};

template <class Isa>
struct Limbs {
  using Limb = typename Isa::Limb;
  using Sum = typename Isa::Sum;
  static constexpr unsigned kBits = Isa::kBits;
  static constexpr unsigned kLanes = Isa::kLanes;
  static constexpr std::uint64_t kMask = (std::uint64_t{1} << kBits) - 1;

  [[gnu::always_inline]] static Limb low(Sum sum) { return static_cast<Limb>(sum) & kMask; }

  /// How many lanes from `first` on lie before `end`.
  [[gnu::always_inline]] static unsigned lanes_before(std::size_t first, std::size_t end) {
    return static_cast<unsigned>(end - first < kLanes ? end - first : kLanes);
  }

  /// Carries through `count` column sums. Returns what is left above them.
  [[gnu::always_inline]] static Sum normalize(const Sum* sums, Limb* limbs, auto count) {
    Sum carry{};
    for (unsigned i = 0; i < count; ++i) {
      carry += sums[i];
      limbs[i] = low(carry);
      carry >>= kBits;
    }
    return carry;
  }

  /// `count` limbs of number >> bits. It reads one limb past those that it needs.
  [[gnu::always_inline]] static void shift_down(const Limb* number, unsigned bits, Limb* shifted, auto count) {
    const Limb* const upper = number + bits / kBits;
    const unsigned shift = bits % kBits;
    for (unsigned i = 0; i < count; ++i) shifted[i] = (upper[i] >> shift | upper[i + 1] << (kBits - shift)) & kMask;
  }

  /// Subtracts the modulus from the lanes that are not below it. `negated` is 2^(count * kBits) - modulus.
  [[gnu::always_inline]] static void reduce_once(Limb* limbs, const Limb* negated, auto count) {
    Limb carry{};
    for (unsigned i = 0; i < count; ++i) carry = (carry + limbs[i] + negated[i]) >> kBits;
    const Limb selected = Limb{} - carry;
    carry = Limb{};
    for (unsigned i = 0; i < count; ++i) {
      carry += limbs[i] + (negated[i] & selected);
      limbs[i] = carry & kMask;
      carry >>= kBits;
    }
  }

  /// The lowest `count` limbs of the numbers of `words` words at address(0) to address(kLanes - 1).
  [[gnu::always_inline]] static void load(const auto& address, auto words, Limb* limbs, auto count) {
    Limb quarters[4]{};
    if (words >= 8) {
      const Word* numbers[kLanes];
      for (unsigned lane = 0; lane < kLanes; ++lane) numbers[lane] = address(lane);
      gather_quarters(numbers, 0, quarters);
    }
    const auto next = [&](unsigned pair) {
      return words >= 8 && pair < 4 ? quarters[pair] : load_pair(address, pair, words);
    };
    Limb current = next(0);
    unsigned pair = 0;
    unsigned used = 0;
    for (unsigned i = 0; i < count; ++i) {
      Limb limb = current >> used;
      used += kBits;
      if (used >= 64) {
        current = next(++pair);
        used -= 64;
        limb |= current << (kBits - used);
      }
      limbs[i] = limb & kMask;
    }
  }

  /// Writes `words` words for each of the first `lanes` numbers.
  [[gnu::always_inline]] static void store(const Limb* limbs, auto count, const auto& address, auto words, auto lanes) {
    for (unsigned word = 0; word < words; word += 2) {
      unsigned limb = word * 32 / kBits;
      Limb pair = limb < count ? limbs[limb] >> (word * 32 % kBits) : Limb{};
      for (unsigned filled = kBits - word * 32 % kBits; filled < 64; filled += kBits) {
        if (++limb < count) pair |= limbs[limb] << filled;
      }
      std::uint64_t values[kLanes];
      std::memcpy(values, &pair, sizeof pair);
      for (unsigned lane = 0; lane < lanes; ++lane) {
        if (word + 1 < words) {
          std::memcpy(address(lane) + word, &values[lane], 8);
        } else {
          address(lane)[word] = static_cast<Word>(values[lane]);
        }
      }
    }
  }

  /// Calls body(address, words, lanes) for the numbers of a row from `start` on. Spare lanes repeat the last number.
  [[gnu::always_inline]] static void with_lanes(Word* start, unsigned words, unsigned lanes, const auto& body) {
    const auto unrolled = [&](auto fixed) {
      body([=](unsigned lane) { return start + std::size_t{lane} * fixed; }, fixed, Fixed<kLanes>());
    };
    if (lanes == kLanes && words == 9) return unrolled(Fixed<9>());
    if (lanes == kLanes && words == 8) return unrolled(Fixed<8>());
    body([=](unsigned lane) { return start + std::size_t{lane < lanes ? lane : lanes - 1} * words; }, words, lanes);
  }

  /// The lowest `count` limbs of `lanes` adjacent numbers.
  [[gnu::always_inline]] static void load_row(Word* start, unsigned words, unsigned lanes, Limb* limbs, auto count) {
    with_lanes(start, words, lanes, [&](auto address, auto width, auto) { load(address, width, limbs, count); });
  }

  /// The four 64-bit quarters of the number of 8 words that each lane has, `skip` words from its address.
  [[gnu::always_inline]] static void gather_quarters(const Word* const* numbers, unsigned skip, Limb (&quarters)[4]) {
    using Row [[gnu::vector_size(32)]] = std::uint64_t;
    Row rows[kLanes];
    HASHWEAVE_UNROLLED
    for (unsigned lane = 0; lane < kLanes; ++lane) std::memcpy(&rows[lane], numbers[lane] + skip, sizeof(Row));
    HASHWEAVE_UNROLLED
    for (unsigned i = 0; i < 4; ++i) {
      if constexpr (kLanes == 1) {
        quarters[i] = rows[0][i];
      } else if constexpr (kLanes == 2) {
        quarters[i] = Limb{rows[0][i], rows[1][i]};
      } else if constexpr (kLanes == 4) {
        quarters[i] = rows[i];
      } else {
        quarters[i] = __builtin_shufflevector(rows[i], rows[i + 4], 0, 1, 2, 3, 4, 5, 6, 7);
      }
    }
    transpose(quarters);
  }

  [[gnu::always_inline]] static void scatter_quarters(Limb (&quarters)[4], Word* const* numbers, unsigned skip) {
    if constexpr (kLanes == 2) {
      for (unsigned i = 0; i < 8; ++i) {
        const std::uint64_t quarter = quarters[i % 4][i / 4];
        std::memcpy(numbers[i / 4] + skip + std::size_t{i} % 4 * 2, &quarter, sizeof quarter);
      }
      return;
    }
    transpose(quarters);
    const auto* const rows = reinterpret_cast<const char*>(quarters);
    HASHWEAVE_UNROLLED
    for (unsigned lane = 0; lane < kLanes; ++lane)
      std::memcpy(numbers[lane] + skip, rows + lane % 4 * sizeof(Limb) + std::size_t{lane} / 4 * 32, 32);
  }

 private:
  // Each square of four lanes by four vectors.
  [[gnu::always_inline]] static void transpose(Limb (&rows)[4]) {
    Limb mixed[4];
    HASHWEAVE_UNROLLED
    for (unsigned i = 0; i < 4; i += 2) {
      if constexpr (kLanes == 4) {
        mixed[i] = __builtin_shufflevector(rows[i], rows[i + 1], 0, 4, 2, 6);
        mixed[i + 1] = __builtin_shufflevector(rows[i], rows[i + 1], 1, 5, 3, 7);
      } else if constexpr (kLanes == 8) {
        mixed[i] = __builtin_shufflevector(rows[i], rows[i + 1], 0, 8, 2, 10, 4, 12, 6, 14);
        mixed[i + 1] = __builtin_shufflevector(rows[i], rows[i + 1], 1, 9, 3, 11, 5, 13, 7, 15);
      }
    }
    HASHWEAVE_UNROLLED
    for (unsigned i = 0; i < 2; ++i) {
      if constexpr (kLanes == 4) {
        rows[i] = __builtin_shufflevector(mixed[i], mixed[i + 2], 0, 1, 4, 5);
        rows[i + 2] = __builtin_shufflevector(mixed[i], mixed[i + 2], 2, 3, 6, 7);
      } else if constexpr (kLanes == 8) {
        rows[i] = __builtin_shufflevector(mixed[i], mixed[i + 2], 0, 1, 8, 9, 4, 5, 12, 13);
        rows[i + 2] = __builtin_shufflevector(mixed[i], mixed[i + 2], 2, 3, 10, 11, 6, 7, 14, 15);
      }
    }
  }

  [[gnu::always_inline]] static Limb load_pair(const auto& address, unsigned pair, auto words) {
    const unsigned word = 2 * pair;
    if (word >= words) return Limb{};
    if (word + 1 == words) return from_lanes([&](unsigned lane) -> std::uint64_t { return address(lane)[word]; });
    return from_lanes([&](unsigned lane) {
      std::uint64_t value = 0;
      std::memcpy(&value, address(lane) + word, sizeof value);
      return value;
    });
  }

  [[gnu::always_inline]] static Limb from_lanes(const auto& value) {
    return [&]<unsigned... Lane>(std::integer_sequence<unsigned, Lane...>) __attribute__((always_inline)) {
      return Limb{value(Lane)...};
    }(std::make_integer_sequence<unsigned, kLanes>());
  }
};

}  // namespace hashweave
