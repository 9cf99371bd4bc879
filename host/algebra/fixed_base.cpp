// Word i of an exponent is taken as the exponent of base^(2^(32 i)). A table of those needs only 31 squarings a power.
#include "hashweave/fixed_base.hpp"

#include "algebra/array_access.hpp"
#include "algebra/growing_table.hpp"
#include "algebra/packing.hpp"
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

  Tables tables_for(unsigned words) {
    const std::scoped_lock lock(mutex);
    if (tables.words >= words) return tables;
    const std::size_t count = bases.size();
    std::vector<Array> columns{bases.reshape({count, 1})};
    while (columns.size() < words) columns.push_back(pow(columns.back(), std::uint64_t{1} << kWordBits));
    const OwnedMatrices shifted = ArrayAccess::on_host(concatenate(columns, 1));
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

  // `exponents` is a dense stack, in either place.
  Array evaluate(Matrices exponents, const Shape& shape, bool as_product) {
    const std::size_t count = bases.size();
    if (as_product && bases.shape().empty()) throw InputError("a product of powers needs a list of bases");
    if (!bases.shape().empty() && (shape.empty() || shape.back() != count)) {
      throw InputError("the last dimension must have an exponent for each of the " + std::to_string(count) +
                       " bases, but the shape is " + describe(shape));
    }
    Array result = ArrayAccess::allocate(bases.ring(), {shape.begin(), shape.end() - (as_product ? 1 : 0)});
    if (result.size() == 0) return result;

    Backend& backend = bases.device().backend();
    const Tables chosen = tables_for(exponents.words);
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
    std::size_t words = 1;
    for (const Natural& exponent : exponents) words = std::max(words, exponent.words().size());
    if (words > kMaxExponentBits / kWordBits)
      throw InputError("a fixed base takes exponents of up to " + std::to_string(kMaxExponentBits) + " bits");
    return evaluate(to_matrices(exponents, {exponents.size(), 1, 1}, words * kWordBits), shape, as_product);
  }

  Array evaluate(const Array& exponents, bool as_product) {
    require_same_device(bases, exponents);
    return evaluate(ArrayAccess::elements(ArrayAccess::operand(exponents)), exponents.shape(), as_product);
  }

  Array bases;
  FixedBaseOptions options;
  std::mutex mutex;
  Tables tables;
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
