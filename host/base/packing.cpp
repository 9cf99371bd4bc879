#include "base/packing.hpp"

#include <cstring>

namespace hashweave {
namespace {

template <std::size_t Bytes>
using Width = std::integral_constant<std::size_t, Bytes>;

// Returns all the bytes that were cut off, or-ed together.
std::uint8_t repack_each(const std::uint8_t* from, auto from_width, std::uint8_t* to, auto to_width,
                         std::size_t count) {
  const std::size_t kept = std::min<std::size_t>(from_width, to_width);
  std::uint8_t cut = 0;
  for (std::size_t i = 0; i < count; ++i, from += from_width, to += to_width) {
    std::memcpy(to, from, kept);
    if (to_width > kept) std::memset(to + kept, 0, to_width - kept);
    for (std::size_t byte = kept; byte < from_width; ++byte) cut |= from[byte];
  }
  return cut;
}

// Copies of a size known at compile time are several times faster. These are the sizes of symbols in a file, in a
// packet and in words, and those of coefficients after no relay, one and two.
template <std::size_t... Sizes>
struct CommonWidths {
  static bool choose(std::size_t width, const auto& body) { return ((width == Sizes && body(Width<Sizes>())) || ...); }
};
using SymbolWidths = CommonWidths<31, 32, 33, 36>;
using CoefficientWidths = CommonWidths<4, 9, 12, 14, 16, 32>;

}  // namespace

bool repack(const std::uint8_t* from, std::size_t from_width, std::uint8_t* to, std::size_t to_width,
            std::size_t count) {
  if (from_width == to_width) {
    std::copy_n(from, count * from_width, to);
    return true;
  }
  std::uint8_t cut = 0;
  const auto copy_among = [&]<class Widths>(Widths) {
    return Widths::choose(from_width, [&](auto known_from) {
      return Widths::choose(to_width, [&](auto known_to) {
        cut = repack_each(from, known_from, to, known_to, count);
        return true;
      });
    });
  };
  if (!copy_among(SymbolWidths()) && !copy_among(CoefficientWidths()))
    cut = repack_each(from, from_width, to, to_width, count);
  return cut == 0;
}

void unpack(ByteView packed, std::size_t width, Word* numbers, unsigned words) {
  repack(packed.data(), width, reinterpret_cast<std::uint8_t*>(numbers), words * sizeof(Word), packed.size() / width);
}

void pack(const Word* numbers, unsigned words, std::span<std::uint8_t> packed, std::size_t width) {
  repack(reinterpret_cast<const std::uint8_t*>(numbers), words * sizeof(Word), packed.data(), width,
         packed.size() / width);
}

OwnedMatrices unpacked(ByteView packed, std::size_t width, Extent extent) {
  OwnedMatrices numbers = OwnedMatrices::on_host(extent, 8 * width);
  if (width > 0) unpack(packed, width, numbers.data, numbers.words);
  return numbers;
}

void append_packed(Bytes& list, const Matrices& numbers, std::size_t width) {
  list.resize(list.size() + numbers.elements() * width);
  pack(numbers.data, numbers.words, std::span(list).last(numbers.elements() * width), width);
}

void copy_numbers(const Matrices& from, const Matrices& to) {
  for (std::size_t m = 0; m < from.count; ++m) {
    for (std::size_t r = 0; r < from.rows; ++r)
      pack(from.at(m, r), from.words, bytes_of(to.row(m, r)), to.words * sizeof(Word));
  }
}

OwnedMatrices resized(const Matrices& numbers, unsigned bits) {
  OwnedMatrices copy = OwnedMatrices::on_host(numbers, bits);
  copy_numbers(numbers, copy);
  return copy;
}

std::optional<std::size_t> first_not_below(std::span<const Word> numbers, const Natural& bound) {
  const std::span<const Word> limit = bound.words();
  const std::size_t words = limit.size();
  if (words == 1) {
    const auto found = std::ranges::find_if(numbers, [&](Word number) { return number >= limit[0]; });
    return found == numbers.end() ? std::nullopt : std::optional<std::size_t>(found - numbers.begin());
  }
  // Two words nearly always decide; the top one alone may hold a single bit, which no branch predictor can guess.
  const auto top_of = [&](const Word* number) { return std::uint64_t{number[words - 1]} << 32 | number[words - 2]; };
  const std::uint64_t top = top_of(limit.data());
  for (std::size_t at = 0; at < numbers.size(); at += words) {
    if (top_of(&numbers[at]) >= top && !is_less(numbers.subspan(at, words), limit)) return at / words;
  }
  return std::nullopt;
}

unsigned max_bits(std::span<const Word> numbers, unsigned words) {
  // A long list is first or-ed into a few numbers, in one pass that the compiler can vectorise.
  std::array<Word, 256> folded;
  if (words <= folded.size() && numbers.size() > 2 * folded.size()) {
    const std::size_t length = folded.size() / words * words;
    std::ranges::copy(numbers.last(length), folded.begin());
    for (std::size_t first = 0; first + length <= numbers.size(); first += length) {
      for (std::size_t i = 0; i < length; ++i) folded[i] |= numbers[first + i];
    }
    numbers = std::span(folded).first(length);
  }
  for (unsigned word = words; word-- > 0;) {
    Word any = 0;
    for (std::size_t at = word; at < numbers.size(); at += words) any |= numbers[at];
    if (any != 0) return word * kWordBits + std::bit_width(any);
  }
  return 0;
}

unsigned max_bits(const Matrices& numbers) {
  unsigned bits = 0;
  for (std::size_t m = 0; m < numbers.count; ++m) {
    for (std::size_t r = 0; r < numbers.rows; ++r) bits = std::max(bits, max_bits(numbers.row(m, r), numbers.words));
  }
  return bits;
}

OwnedMatrices to_matrices(std::span<const Natural> values, Extent extent, unsigned bits) {
  OwnedMatrices result = OwnedMatrices::zeros(extent, bits);
  for (std::size_t i = 0; i < values.size(); ++i) std::ranges::copy(values[i].words(), result.data + i * result.words);
  return result;
}

std::vector<Natural> to_naturals(const Matrices& numbers) {
  std::vector<Natural> values;
  values.reserve(numbers.elements());
  for (std::size_t i = 0; i < numbers.elements(); ++i) {
    values.push_back(Natural::from_words({numbers.data + i * numbers.words, numbers.words}));
  }
  return values;
}

}  // namespace hashweave
