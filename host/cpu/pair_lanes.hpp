// Vectors whose 32-bit lanes each hold a pair of signed 16-bit numbers, and the matrix product on them.
//
// An instruction set for pairs is a type with:
//   Lanes, Sum                a vector of 32-bit integers, and running sums for its lanes
//   kTileRows                 an even number; twice as many sums, and four vectors more, fit the registers
//   kSharesProducts           whether to trade half the multiplications for additions (see add_shared_tile)
//   start(lanes), total(sum)  from Lanes to a Sum, and back
//   add_products(sum, a, b)   sum + the product of the low halves of a and b + the product of their high halves
//   in_register(lanes)        the vector, loaded once however often it is used
#pragma once

#include <utility>

#include "compute/limbs.hpp"
#include "cpu/kernels.hpp"

namespace hashweave::cpu {

/// For an instruction set whose sums are single vectors.
template <unsigned Bytes>
struct PlainSums {
  using Lanes [[gnu::vector_size(Bytes)]] = std::int32_t;
  using Sum = Lanes;
  static constexpr bool kSharesProducts = false;

  [[gnu::always_inline]] static Sum start(Lanes lanes) { return lanes; }
  [[gnu::always_inline]] static Lanes total(Sum sum) { return sum; }
};

template <class Isa>
struct PairLanes {
  using Lanes = typename Isa::Lanes;
  static constexpr unsigned kLanes = sizeof(Lanes) / sizeof(Word);
  using Words [[gnu::vector_size(sizeof(Lanes))]] = Word;
  using Halves [[gnu::vector_size(sizeof(Lanes))]] = std::uint16_t;
  using Floats [[gnu::vector_size(sizeof(Lanes))]] = float;

  /// The two vectors that a tile multiplies by each entry.
  struct Strip {
    Lanes vectors[2];
  };

  /// Rows of pairs, each of which is multiplied by a whole vector.
  struct Table {
    const Pair* entries;
    std::size_t pitch;

    [[nodiscard, gnu::always_inline]] Table from(std::size_t row) const { return {entries + row * pitch, pitch}; }
  };

  /// The low halves of two vectors, side by side.
  [[gnu::always_inline]] static Lanes pair(Lanes low, Lanes high) {
    return [&]<std::size_t... Half>(std::index_sequence<Half...>) __attribute__((always_inline)) {
      return Lanes(__builtin_shufflevector(Halves(low), Halves(Words(high) << 16), (Half + Half % 2 * 2 * kLanes)...));
    }(std::make_index_sequence<std::size_t{2} * kLanes>());
  }

  [[gnu::always_inline]] static bool any_negative(Lanes lanes) {
    std::uint64_t parts[kLanes / 2];
    std::memcpy(parts, &lanes, sizeof parts);
    std::uint64_t any = 0;
    for (const std::uint64_t part : parts) any |= part;
    return (any & 0x8000'0000'8000'0000) != 0;
  }

  /// Adds table x strips to the totals.
  template <unsigned Rows>
  [[gnu::always_inline]] static void add_tile(Table table, const Strip* strips, std::size_t pairs,
                                              Lanes (&totals)[Rows][2]) {
    typename Isa::Sum sums[Rows][2];
    for_each_sum<Rows>([&](unsigned row, unsigned v) { sums[row][v] = Isa::start(totals[row][v]); });
    for (std::size_t blocks = pairs / kUnrolled; blocks > 0; --blocks) {
      HASHWEAVE_UNROLLED
      for (unsigned i = 0; i < kUnrolled; ++i) add_pair(table, strips, sums);
    }
#pragma GCC unroll 1
    for (std::size_t left = pairs % kUnrolled; left > 0; --left) add_pair(table, strips, sums);
    for_each_sum<Rows>([&](unsigned row, unsigned v) { totals[row][v] = Isa::total(sums[row][v]); });
  }

  /// Adds table x strips to totals that would overflow. After every `Run` pairs but the last, a total becomes
  /// shrink(row, vector, total).
  template <unsigned Run, unsigned Rows>
  [[gnu::always_inline]] static void add_runs(Table table, const Strip* strips, std::size_t pairs,
                                              Lanes (&totals)[Rows][2], const auto& shrink) {
    for (; pairs > Run; pairs -= Run, table.entries += Run, strips += Run) {
      add_tile(table, strips, Run, totals);
      for_each_sum<Rows>([&](unsigned row, unsigned v) { totals[row][v] = shrink(row, v, totals[row][v]); });
    }
    add_tile(table, strips, pairs, totals);
  }

  /// Winograd's inner product: (a + y)(b + x) is a x + b y, plus a b, which is the same in every column, plus x y,
  /// which is the same in every row. It takes as many instructions, but leaves fewer to the multipliers. The excesses
  /// are those of row_excess() and column_excess(). The totals wrap around on the way. `pairs` is a multiple of kLanes.
  template <unsigned Rows>
  [[gnu::always_inline]] static void add_shared_tile(Table table, const Strip* strips, std::size_t pairs,
                                                     const Word* row_excesses, const Strip& column_excesses,
                                                     Lanes (&totals)[Rows][2]) {
    for_each_sum<Rows>([&](unsigned row, unsigned v) {
      totals[row][v] = Lanes(Words(totals[row][v]) - Words(column_excesses.vectors[v]) - row_excesses[row]);
    });
    for (const Strip* const end = strips + pairs; strips != end; strips += kLanes, table.entries += kLanes) {
      HASHWEAVE_UNROLLED
      for (unsigned i = 0; i < kLanes; i += 2) {
        Halves columns[2][2];
        for_each_sum<2>(
            [&](unsigned j, unsigned v) { columns[j][v] = Halves(Isa::in_register(strips[i + j].vectors[v])); });
        for_each_sum<Rows>([&](unsigned row, unsigned v) {
          const auto entry = [&](unsigned j) { return Halves(Words{} + table.entries[row * table.pitch + i + j]); };
          totals[row][v] =
              Isa::add_products(totals[row][v], Lanes(entry(0) + columns[1][v]), Lanes(entry(1) + columns[0][v]));
        });
      }
    }
  }

  /// The sum of a b over one row, which add_shared_tile() adds in excess. It reads one entry past the last.
  [[gnu::always_inline]] static Word row_excess(const Pair* entries, std::size_t pairs) {
    Lanes sums{};
    for (std::size_t i = 0; i < pairs; i += kLanes) {
      Lanes neighbours[2];
      for (unsigned j = 0; j < 2; ++j) std::memcpy(&neighbours[j], entries + i + j, sizeof(Lanes));
      sums = Isa::add_products(sums, neighbours[0], neighbours[1]);
    }
    Word excess = 0;
    for (unsigned lane = 0; lane < kLanes; lane += 2) excess += sums[lane];
    return excess;
  }

  /// The sum of x y over each column, which add_shared_tile() also adds in excess.
  [[gnu::always_inline]] static Strip column_excess(const Strip* strips, std::size_t pairs) {
    Strip excess{};
#pragma GCC unroll 2
    for (std::size_t i = 0; i < pairs; i += 2) {
      for (unsigned v = 0; v < 2; ++v)
        excess.vectors[v] = Isa::add_products(excess.vectors[v], strips[i].vectors[v], strips[i + 1].vectors[v]);
    }
    return excess;
  }

  template <unsigned Rows>
  [[gnu::always_inline]] static void for_each_sum(const auto& visit) {
    HASHWEAVE_UNROLLED
    for (unsigned i = 0; i < 2 * Rows; ++i) visit(i / 2, i % 2);
  }

  /// Calls visit(Fixed<rows>, first) for tiles that cover `count` rows, which is a multiple of `Least`.
  template <unsigned Least, unsigned Rows = Isa::kTileRows>
  [[gnu::always_inline]] static void for_each_tile(std::size_t count, const auto& visit, std::size_t first = 0) {
    for (; first + Rows <= count; first += Rows) visit(Fixed<Rows>(), first);
    if constexpr (Rows > Least) for_each_tile<Least, (Rows > 4 ? 4 : Rows / 2)>(count, visit, first);
  }

  /// Calls take(index, vector) for each word of the numbers at start + offsets[lane], for some words twice.
  [[gnu::always_inline]] static void load(const Word* start, const std::size_t* offsets, unsigned words,
                                          const auto& take) {
    if (words < 4) {
      for (unsigned word = 0; word < words; ++word) {
        [&]<std::size_t... Lane>(std::index_sequence<Lane...>) __attribute__((always_inline)) {
          take(word, Lanes(Words{start[offsets[Lane] + word]...}));
        }(std::make_index_sequence<kLanes>());
      }
      return;
    }
    for_each_four(words, [&](unsigned first) {
      Lanes square[4];
      HASHWEAVE_UNROLLED
      for (unsigned i = 0; i < 4; ++i) square[i] = join<kLanes>(start + first, offsets + i);
      transpose(square);
      HASHWEAVE_UNROLLED
      for (unsigned i = 0; i < 4; ++i) take(first + i, square[i]);
    });
  }

  /// The reverse of load(). Lanes with the same offset must hold the same number.
  [[gnu::always_inline]] static void store(Word* start, const std::size_t* offsets, unsigned words, const auto& give) {
    if (words < 4) {
      for (unsigned word = 0; word < words; ++word) {
        const Words vector = Words(give(word));
        for (unsigned lane = 0; lane < kLanes; ++lane) start[offsets[lane] + word] = vector[lane];
      }
      return;
    }
    for_each_four(words, [&](unsigned first) {
      Lanes square[4] = {give(first), give(first + 1), give(first + 2), give(first + 3)};
      transpose(square);
      [&]<std::size_t... Lane>(std::index_sequence<Lane...>) __attribute__((always_inline)) {
        (store_four<Lane / 4 * 4>(square[Lane % 4], start + first + offsets[Lane]), ...);
      }(std::make_index_sequence<kLanes>());
    });
  }

 private:
  using FourWords [[gnu::vector_size(16)]] = std::int32_t;
  static constexpr unsigned kUnrolled = 4;

  template <unsigned Rows>
  [[gnu::always_inline]] static void add_pair(Table& table, const Strip*& strips, typename Isa::Sum (&sums)[Rows][2]) {
    const Lanes first = Isa::in_register(strips->vectors[0]);
    const Lanes second = Isa::in_register(strips->vectors[1]);
    HASHWEAVE_UNROLLED
    for (unsigned row = 0; row < Rows; ++row) {
      const Lanes entry = Lanes(Words{} + table.entries[row * table.pitch]);
      sums[row][0] = Isa::add_products(sums[row][0], first, entry);
      sums[row][1] = Isa::add_products(sums[row][1], second, entry);
    }
    ++table.entries;
    ++strips;
  }

  // The last four words may overlap those before them.
  [[gnu::always_inline]] static void for_each_four(unsigned words, const auto& visit) {
    for (unsigned first = 0; first < words; first += 4) visit(first + 4 <= words ? first : words - 4);
  }

  // Four words from every fourth number.
  template <unsigned Count>
  [[gnu::always_inline]] static auto join(const Word* start, const std::size_t* offsets) {
    if constexpr (Count == 4) {
      FourWords four;
      std::memcpy(&four, start + *offsets, sizeof four);
      return four;
    } else {
      return [&]<std::size_t... Lane>(std::index_sequence<Lane...>) __attribute__((always_inline)) {
        return __builtin_shufflevector(join<Count / 2>(start, offsets), join<Count / 2>(start, offsets + Count / 2),
                                       Lane...);
      }(std::make_index_sequence<Count>());
    }
  }

  template <unsigned First>
  [[gnu::always_inline]] static void store_four(Lanes lanes, Word* target) {
    const FourWords four = __builtin_shufflevector(lanes, lanes, First, First + 1, First + 2, First + 3);
    std::memcpy(target, &four, sizeof four);
  }

  // Within each four lanes, picks four of a's (numbered 0 to 3) and b's (4 to 7).
  template <unsigned A, unsigned B, unsigned C, unsigned D>
  [[gnu::always_inline]] static Lanes mix(Lanes a, Lanes b) {
    static constexpr unsigned kPicks[] = {A, B, C, D};
    return [&]<std::size_t... Lane>(std::index_sequence<Lane...>) __attribute__((always_inline)) {
      return __builtin_shufflevector(a, b, (Lane / 4 * 4 + kPicks[Lane % 4] % 4 + kPicks[Lane % 4] / 4 * kLanes)...);
    }(std::make_index_sequence<kLanes>());
  }

  // Each square of four lanes by four vectors.
  [[gnu::always_inline]] static void transpose(Lanes (&rows)[4]) {
    const Lanes mixed[4] = {mix<0, 4, 1, 5>(rows[0], rows[1]), mix<0, 4, 1, 5>(rows[2], rows[3]),
                            mix<2, 6, 3, 7>(rows[0], rows[1]), mix<2, 6, 3, 7>(rows[2], rows[3])};
    HASHWEAVE_UNROLLED
    for (unsigned i = 0; i < 4; i += 2) {
      rows[i] = mix<0, 1, 4, 5>(mixed[i], mixed[i + 1]);
      rows[i + 1] = mix<2, 3, 6, 7>(mixed[i], mixed[i + 1]);
    }
  }
};

}  // namespace hashweave::cpu
