#include "hashweave/arithmetic.hpp"

#include <numeric>

#include "arrays/array_access.hpp"
#include "base/gmp.hpp"
#include "base/packing.hpp"
#include "base/size_classes.hpp"
#include "hashweave/error.hpp"

namespace hashweave {
namespace {

/// An array read as a stack of `shape`'s elements. A single element is repeated without a copy.
struct Broadcast {
  Broadcast(const Array& source, const Shape& shape)
      : array(
            ArrayAccess::operand(source.size() == 1 || source.shape() == shape ? source : source.broadcast_to(shape))),
        view(array.size() == 1 ? ArrayAccess::elements(array).repeated(element_count(shape))
                               : ArrayAccess::elements(array)) {}

  Array array;
  Matrices view;
};

Array combine(Operation operation, const Array& a, const Array& b) {
  require_same_ring(a, b);
  Array result = ArrayAccess::allocate(a.ring(), broadcast_shapes(a.shape(), b.shape()));
  if (result.size() == 0) return result;
  a.device().backend().elementwise(operation, a.ring().modulus(), Broadcast(a, result.shape()).view,
                                   Broadcast(b, result.shape()).view, ArrayAccess::elements(result));
  return result;
}

// `exponents` is a stack of as many as the shape has elements.
Array raise(const Array& bases, const Matrices& exponents, const Shape& shape) {
  Array result = ArrayAccess::allocate(bases.ring(), shape);
  if (result.size() == 0) return result;
  bases.device().backend().power(bases.ring().modulus(), Broadcast(bases, shape).view, exponents,
                                 ArrayAccess::elements(result));
  return result;
}

void check_exponent(const Natural& exponent) {
  if (exponent.words().size() > kMaxExponentBits / kWordBits) throw InputError("an exponent may have up to 2^30 bits");
}

/// Inverts a stack with three products an element: multiply pairs up a tree, invert its few tops, and come down again.
class InverseTree {
 public:
  explicit InverseTree(const Array& array)
      : array_(ArrayAccess::operand(array)), levels_{ArrayAccess::elements(array_)} {
    while (levels_.back().count > kMostTops) {
      const Matrices below = levels_.back();
      const Matrices above = levels_.emplace_back(storage_.emplace_back(allocate(divide_up(below.count, 2))));
      multiply(every_other(below, 0), every_other(below, 1), above.matrices(0, below.count / 2));
      if (below.count % 2 == 1) backend_.copy(last_of(below), last_of(above));
    }
  }

  [[nodiscard]] Array inverses() const {
    Array result = ArrayAccess::allocate(array_.ring(), array_.shape());
    const OwnedMatrices tops = OwnedMatrices::on_host(levels_.back(), modulus_.bits());
    backend_.copy(levels_.back(), tops);
    for (std::size_t i = 0; i < tops.count; ++i) {
      mpz_class value = to_mpz(tops.row(i, 0));
      if (mpz_invert(value.get_mpz_t(), value.get_mpz_t(), number_.get_mpz_t()) == 0) refuse(i);
      store(value, tops.row(i, 0));
    }
    OwnedMatrices above;
    for (std::size_t level = levels_.size(); level-- > 0;) {
      const Matrices values = levels_[level];
      const OwnedMatrices below =
          level == 0 ? OwnedMatrices{ArrayAccess::elements(result), {}} : allocate(values.count);
      if (level + 1 == levels_.size()) {
        backend_.copy(tops, below);
      } else {
        for (const int side : {0, 1})
          multiply(above.matrices(0, values.count / 2), every_other(values, 1 - side), every_other(below, side));
        if (values.count % 2 == 1) backend_.copy(last_of(above), last_of(below));
      }
      above = below;
    }
    return result;
  }

 private:
  // Fewer products than this do not fill a vector, let alone a launch.
  static constexpr std::size_t kMostTops = 8;

  static Matrices every_other(const Matrices& stack, std::size_t first) {
    Matrices view = stack.matrices(first, stack.count / 2);
    view.matrix_pitch *= 2;
    return view;
  }
  static Matrices last_of(const Matrices& stack) { return stack.matrices(stack.count - 1, 1); }

  [[nodiscard]] OwnedMatrices allocate(std::size_t count) const {
    return backend_.allocate({count, 1, 1}, modulus_.bits());
  }
  void multiply(const Matrices& a, const Matrices& b, const Matrices& out) const {
    backend_.elementwise(Operation::kMultiply, modulus_, a, b, out);
  }

  // A product is a unit only if both factors are, so the first element that is not lies under the first top that is
  // not.
  [[noreturn]] void refuse(std::size_t position) const {
    const OwnedMatrices left = OwnedMatrices::on_host({}, modulus_.bits());
    for (std::size_t level = levels_.size() - 1; level-- > 0;) {
      backend_.copy(levels_[level].matrices(2 * position, 1), left);
      position = 2 * position + (gcd(to_mpz(left.row(0, 0)), number_) == 1 ? 1 : 0);
    }
    throw NotInvertibleError("the element" + at_index(position, array_.shape()) + " has no inverse modulo " +
                             describe(array_.ring()));
  }

  Array array_;
  Backend& backend_ = array_.device().backend();
  const Natural& modulus_ = array_.ring().modulus();
  mpz_class number_ = to_mpz(modulus_);
  std::vector<Matrices> levels_;
  std::vector<OwnedMatrices> storage_;
};

}  // namespace

Array operator+(const Array& a, const Array& b) { return combine(Operation::kAdd, a, b); }
Array operator-(const Array& a, const Array& b) { return combine(Operation::kSubtract, a, b); }
Array operator-(const Array& a) { return a.ring().zeros({}) - a; }
Array operator*(const Array& a, const Array& b) { return combine(Operation::kMultiply, a, b); }

Array inverse(const Array& a) { return a.size() == 0 ? a.copy() : InverseTree(a).inverses(); }

Array pow(const Array& bases, const Natural& exponent) {
  check_exponent(exponent);
  const OwnedMatrices words = to_matrices({&exponent, 1}, {}, std::max(exponent.bits(), 1U));
  return raise(bases, words.repeated(bases.size()), bases.shape());
}

Array pow(const Array& bases, std::span<const Natural> exponents, const Shape& shape) {
  if (exponents.size() != element_count(shape)) {
    throw InputError(std::to_string(exponents.size()) + " exponents do not fill shape " + describe(shape));
  }
  const Shape both = broadcast_shapes(bases.shape(), shape);
  if (exponents.size() == 1) return pow(bases.broadcast_to(both), exponents.front());
  std::ranges::for_each(exponents, check_exponent);
  // Which exponent each result takes: their numbers are broadcast as elements of two words.
  std::vector<std::uint64_t> numbers(exponents.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  std::vector<std::uint64_t> chosen(element_count(both));
  if (chosen.empty()) return ArrayAccess::allocate(bases.ring(), both);
  StridedCopy(both, 2, reinterpret_cast<const Word*>(numbers.data()),
              broadcast_strides(shape, dense_strides(shape, 2), both), reinterpret_cast<Word*>(chosen.data()),
              dense_strides(both, 2))
      .run_on_host();
  const auto exponent = [&](std::size_t i) -> const Natural& { return exponents[chosen[i]]; };

  const auto classes = group_by(chosen.size(), [&](std::size_t i) { return size_class(exponent(i).bits()); });
  if (classes.size() == 1) return raise(bases, padded_stack(classes.begin()->second, exponent, kWordBits), both);
  Array result = ArrayAccess::allocate(bases.ring(), both);
  for (const auto& [size, members] : classes) {
    const Shape some{members.size()};
    result.put(members,
               raise(bases.broadcast_to(both).take(members, some), padded_stack(members, exponent, kWordBits), some));
  }
  return result;
}

Array pow(const Array& bases, const Array& exponents) {
  require_same_device(bases, exponents);
  const Shape both = broadcast_shapes(bases.shape(), exponents.shape());
  if (element_count(both) == 0) return ArrayAccess::allocate(bases.ring(), both);
  const Broadcast each(exponents, both);
  const Survey survey = bases.device().backend().survey(ArrayAccess::elements(each.array), exponents.ring().modulus());
  return raise(bases, each.view.below(survey.bits), both);
}

}  // namespace hashweave
