#include "groups/growing_table.hpp"

#include <utility>

#include "base/packing.hpp"

namespace hashweave {
namespace {

constexpr unsigned kMaxBitsByWords = 4096;  // the narrowest table then fits the bytes below
constexpr std::size_t kRowsToRepayABase = 4;
constexpr std::size_t kMinBytesByWords = std::size_t{16} << 20;

}  // namespace

OwnedMatrices GrowingTable::word_bases(Backend& backend) const {
  const unsigned words = words_for(exponent_bits_);
  OwnedMatrices all = OwnedMatrices::on_host({1, 1, bases_.columns * words}, law_.bits());
  OwnedMatrices shifted = resized(bases_, law_.bits());
  for (unsigned word = 0; word < words; ++word) {
    if (word > 0) shifted = raise_all(backend, law_, shifted, Natural(std::uint64_t{1} << kWordBits));
    for (std::size_t k = 0; k < bases_.columns; ++k)
      std::ranges::copy(shifted.element(0, 0, k), all.at(0, 0, k * words + word));
  }
  return all;
}

void GrowingTable::prepare(Use& use, Backend& backend, const Matrices& exponents, std::size_t expected_rows) const {
  use.rows_so_far += exponents.rows;
  use.bits_so_far += exponents.rows * exponents.bits;
  use.work.rows = std::max({use.work.rows, divide_up(use.bits_so_far, exponent_bits_), expected_rows});
  const auto max_bytes = [&] { return table_bytes_ ? *table_bytes_ : backend.default_table_bytes(); };
  // Words are padded, so exponents must be nearly full on average to start, and half full to go on.
  const bool wide = 8 * use.bits_so_far >= (use.by_words ? 4 : 7) * use.rows_so_far * exponent_bits_;
  const bool few = exponent_bits_ > kWordBits && exponent_bits_ <= kMaxBitsByWords &&
                   bases_.columns <= kMaxBasesByWords && use.work.rows >= kRowsToRepayABase * bases_.columns;
  const bool by_words = wide && few && ((use.by_words && use.table) || max_bytes() >= kMinBytesByWords);
  if (std::exchange(use.by_words, by_words) != by_words) use.table.reset();
  // Each wider table costs about twice the last, so all those thrown away cost no more than the one kept.
  if (!use.table || use.table->outgrown_by(use.work)) {
    use.table.reset();
    use.work.exponent_bits = use.by_words ? kWordBits : exponent_bits_;
    use.work.max_bytes = max_bytes();
    use.table = backend.tabulate(law_, use.by_words ? word_bases(backend) : bases_, use.work);
  }
}

void GrowingTable::evaluate(Backend& backend, const Matrices& exponents, const Matrices& out,
                            std::size_t expected_rows) {
  const Use use = uses_.with([&](auto& uses) {
    prepare(uses[&backend], backend, exponents, expected_rows);
    return uses[&backend];
  });
  if (use.table && !use.by_words) return use.table->evaluate(exponents, out);
  const unsigned words = words_for(exponent_bits_);
  const bool fits = exponents.words == words || (exponents.place == Place::kHost && exponents.bits <= exponent_bits_);
  if (!use.table || !fits) return backend.multi_power(law_, bases_.column_range(0, exponents.columns), exponents, out);
  OwnedMatrices split =
      exponents.words == words ? OwnedMatrices{exponents, nullptr} : resized(exponents, exponent_bits_);
  split.columns *= words;
  split.words = 1;
  use.table->evaluate(split.below(kWordBits), out);
}

}  // namespace hashweave
