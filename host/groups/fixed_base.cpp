// Word i of an exponent is taken as the exponent of base^(2^(32 i)). A table of those needs only 31 squarings a power.
#include "hashweave/fixed_base.hpp"

#include <ranges>

#include "arrays/array_access.hpp"
#include "base/locks.hpp"
#include "base/packing.hpp"
#include "base/size_classes.hpp"
#include "groups/growing_table.hpp"
#include "hashweave/arithmetic.hpp"
#include "hashweave/error.hpp"

namespace hashweave {

struct FixedBase::State {
  State(const Array& its_bases, const FixedBaseOptions& its_options) : bases(its_bases.copy()), options(its_options) {}

  /// For exponents of one width.
  struct Tables {
    unsigned words = 0;
    std::shared_ptr<GrowingTable> all;
    std::vector<std::shared_ptr<GrowingTable>> each;
  };

  struct Prepared {
    std::vector<Array> columns;  // the bases to the power 2^(32 i)
    Tables tables;
  };

  // The tables serve exponents down to half their width. They widen by half at least, so creeping lengths rebuild
  // little.
  Tables tables_for(Prepared& so_far, unsigned needed) const {
    auto& [columns, tables] = so_far;
    if (needed <= tables.words && tables.words <= 2 * needed) return tables;
    const unsigned words = needed > tables.words ? std::max(needed, tables.words + tables.words / 2) : needed;
    const std::size_t count = bases.size();
    if (columns.empty()) columns.push_back(bases.reshape({count, 1}));
    while (columns.size() < words) columns.push_back(pow(columns.back(), std::uint64_t{1} << kWordBits));
    const OwnedMatrices shifted = ArrayAccess::on_host(concatenate(std::span(columns).first(words), 1));
    const Natural& modulus = bases.ring().modulus();
    Tables made{words, std::make_shared<GrowingTable>(modulus, shifted, kWordBits, options.table_bytes), {}};
    const std::size_t share =
        (options.table_bytes ? *options.table_bytes : bases.device().backend().default_table_bytes()) / count;
    for (std::size_t k = 0; k < count; ++k) {
      made.each.push_back(std::make_shared<GrowingTable>(
          modulus, OwnedMatrices{shifted.column_range(k * words, words), shifted.storage}, kWordBits, share));
    }
    return tables = made;
  }

  [[nodiscard]] Array allocate_result(const Shape& shape, bool as_product) const {
    const std::size_t count = bases.size();
    if (as_product && bases.shape().empty()) throw InputError("a product of powers needs a list of bases");
    if (!bases.shape().empty() && (shape.empty() || shape.back() != count)) {
      throw InputError("the last dimension must have an exponent for each of the " + std::to_string(count) +
                       " bases, but the shape is " + describe(shape));
    }
    return ArrayAccess::allocate(bases.ring(), {shape.begin(), shape.end() - (as_product ? 1 : 0)});
  }

  // `exponents` is a dense stack, in either place.
  Array evaluate(Matrices exponents, const Shape& shape, bool as_product) {
    const std::size_t count = bases.size();
    Array result = allocate_result(shape, as_product);
    if (result.size() == 0) return result;

    Backend& backend = bases.device().backend();
    const Tables chosen = prepared.with([&](Prepared& so_far) { return tables_for(so_far, exponents.words); });
    OwnedMatrices widened;
    if (chosen.words > exponents.words) {
      const OwnedMatrices narrow = OwnedMatrices::on_host(exponents, exponents.words * kWordBits);
      backend.copy(exponents, narrow);
      exponents = widened = OwnedMatrices::on_host(exponents, chosen.words * kWordBits);
      unpack(bytes_of(narrow.all_words()), narrow.words * sizeof(Word), widened.data, widened.words);
    }
    const std::size_t rows = exponents.count / count;
    const Matrices words = Matrices::dense(exponents.data, {1, rows, count * chosen.words}, kWordBits, exponents.place);
    const Matrices out = ArrayAccess::view(result, {1, rows, result.size() / rows});
    if (as_product) chosen.all->evaluate(backend, words, out, options.expected);
    for (std::size_t k = 0; !as_product && k < count; ++k) {
      chosen.each[k]->evaluate(backend, words.column_range(k * chosen.words, chosen.words), out.column_range(k, 1),
                               options.expected / count);
    }
    return result;
  }

  Array evaluate(std::span<const Natural> exponents, const Shape& shape, bool as_product) {
    if (exponents.size() != element_count(shape)) {
      throw InputError(std::to_string(exponents.size()) + " exponents do not fill shape " + describe(shape));
    }
    Array result = allocate_result(shape, as_product);
    const std::size_t count = bases.size();
    const auto class_of_row = [&](std::size_t row) {
      const std::size_t words =
          std::ranges::max(exponents.subspan(row * count, count) |
                           std::views::transform([](const Natural& exponent) { return exponent.words().size(); }));
      if (words > kMaxExponentBits / kWordBits)
        throw InputError("a fixed base takes exponents of up to " + std::to_string(kMaxExponentBits) + " bits");
      return size_class(words * kWordBits);
    };
    const auto classes = group_by(exponents.size() / count, class_of_row);
    for (const auto& [size, rows] : classes) {
      std::vector<std::uint64_t> members;
      for (const std::uint64_t row : rows)
        std::ranges::copy(std::views::iota(row * count, (row + 1) * count), std::back_inserter(members));
      const OwnedMatrices padded =
          padded_stack(members, [&](std::size_t i) -> const Natural& { return exponents[i]; }, kWordBits);
      if (classes.size() == 1) return evaluate(padded, shape, as_product);
      result.put(as_product ? rows : members, evaluate(padded, {rows.size(), count}, as_product));
    }
    return result;
  }

  Array evaluate(const Array& exponents, bool as_product) {
    require_same_device(bases, exponents);
    return evaluate(ArrayAccess::elements(ArrayAccess::operand(exponents)), exponents.shape(), as_product);
  }

  Array bases;
  FixedBaseOptions options;
  Cache<Prepared> prepared;
};

FixedBase::FixedBase(const Array& bases, const FixedBaseOptions& options) {
  if (bases.shape().size() > 1 || bases.size() == 0) {
    throw InputError("a table takes one base or a list of at least one, but the shape is " + describe(bases.shape()));
  }
  state_ = std::make_shared<State>(bases, options);
}

Array FixedBase::bases() const { return state_->bases.copy(); }
Array FixedBase::powers(std::span<const Natural> exponents, const Shape& shape) const {
  return state_->evaluate(exponents, shape, false);
}
Array FixedBase::powers(const Array& exponents) const { return state_->evaluate(exponents, false); }
Array FixedBase::product(std::span<const Natural> exponents, const Shape& shape) const {
  return state_->evaluate(exponents, shape, true);
}
Array FixedBase::product(const Array& exponents) const { return state_->evaluate(exponents, true); }

}  // namespace hashweave
