#include "compute/serial_curve.hpp"

#include "base/matrices.hpp"
#include "compute/curve_field.hpp"
#include "compute/edwards.hpp"
#include "compute/portable.hpp"

namespace hashweave {
namespace {

using F = Residue<Portable>;
using Point = edwards::Point<F>;
using Encoding = std::array<Word, edwards::kElementWords>;

constexpr unsigned kDigitBits = 4;
constexpr unsigned kDigits = 256 / kDigitBits;
constexpr unsigned kDigitValues = 1U << kDigitBits;

// Without bit 255.
F residue_of(ByteView little_endian) {
  Encoding words{};
  std::ranges::copy(little_endian, bytes_of(std::span(words.data(), words.size())).begin());
  words.back() &= ~Word{0} >> 1;
  const Word* const address = words.data();
  return F::load(&address, 0);
}

void write(const Point& point, Word* encoding) { encode(point).canonical().store(&encoding, 0); }

using Entry = std::array<F, 4>;

struct Entries {
  Entry* first;

  [[nodiscard]] F load(unsigned index, unsigned place) const { return first[index][place]; }
  void store(unsigned index, unsigned place, const F& value) const { first[index][place] = value; }
};

// Reads every entry, whichever is wanted.
edwards::Affine<F> look_up(const Entry* entries, std::uint64_t digit) {
  edwards::Affine<F> chosen{};
  for (std::uint64_t value = 0; value < kDigitValues; ++value) {
    std::uint64_t mask = 0 - (((value ^ digit) - 1) >> 63);
    asm("" : "+r"(mask));  // the compiler must not learn that it has only two values
    chosen = {select(mask, entries[value][0], chosen.sum), select(mask, entries[value][1], chosen.difference),
              select(mask, entries[value][2], chosen.product)};
  }
  return chosen;
}

}  // namespace

void element_from_hash(std::span<const std::uint8_t, 64> uniform, Word* encoding) {
  write(edwards::derive(residue_of(uniform.first(32)), residue_of(uniform.last(32))), encoding);
}

void join_bit_columns(std::span<const Word> points, Word* encoding) {
  Point sum = edwards::identity<F>();
  for (std::size_t end = points.size(); end > 0; end -= edwards::kPointWords) {
    const Word* const point = &points[end - edwards::kPointWords];
    const auto coordinate = [&](unsigned place) { return tidy(F::load(&point, place * edwards::kElementWords)); };
    sum = add(twice(sum), Point{coordinate(0), coordinate(1), coordinate(2), coordinate(3)});
  }
  write(sum, encoding);
}

BaseMultiplier secret_multiples_of(const Natural& base) {
  std::vector<Entry> table;
  Point unit = edwards::decode(residue_of(base.bytes()));
  for (unsigned position = 0; position < kDigits; ++position) {
    Point multiple = edwards::identity<F>();
    for (unsigned value = 0; value < kDigitValues; ++value, multiple = add(multiple, unit))
      table.push_back({multiple.x, multiple.y, multiple.z, multiple.t});
    unit = multiple;
  }
  edwards::make_affine<F>(Entries{table.data()}, table.size());
  return [table = std::move(table)](const std::uint64_t* scalar, Word* encoding) {
    Point sum = edwards::identity<F>();
    for (std::size_t position = 0; position < kDigits; ++position) {
      const std::uint64_t digit = scalar[position * kDigitBits / 64] >> position * kDigitBits % 64 & (kDigitValues - 1);
      sum = add(sum, look_up(&table[position * kDigitValues], digit));
    }
    write(sum, encoding);
  };
}

}  // namespace hashweave
