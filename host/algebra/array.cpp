#include "algebra/array_access.hpp"
#include "algebra/packing.hpp"
#include "hashweave/error.hpp"

namespace hashweave {

std::size_t element_count(std::span<const std::size_t> shape) {
  constexpr std::size_t kMaxElements = std::size_t{1} << 40;
  // Zero dimensions are left out of the test, so that no part of an empty shape can overflow either.
  std::size_t count = 1;
  for (const std::size_t length : shape) {
    if (length > kMaxElements / count) throw InputError("an array of shape " + describe(shape) + " is too large");
    count *= std::max<std::size_t>(length, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : count;
}

std::string describe(std::span<const std::size_t> shape) {
  std::string text;
  for (const std::size_t length : shape) text += (text.empty() ? "" : ", ") + std::to_string(length);
  return "(" + text + (shape.size() == 1 ? ",)" : ")");
}

std::string describe_index(std::size_t position, std::span<const std::size_t> shape) {
  if (shape.size() == 1) return std::to_string(position);
  Shape index(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) index[axis] = position % shape[axis];
  return describe(index);
}

std::string describe(const GF& field) {
  const std::string digits = field.order().to_string();
  if (digits.size() <= 24) return "GF(" + digits + ")";
  return "GF(" + digits.substr(0, 6) + "..." + digits.substr(digits.size() - 6) + ", " +
         std::to_string(field.order().bits()) + " bits)";
}

Array ArrayAccess::upload(const GF& field, const Shape& shape, const Matrices& numbers) {
  Array array = allocate(field, shape, max_bits(numbers.all_words(), numbers.words));
  if (array.size() > 0) array.device().backend().copy(numbers, view(array));
  return array;
}

OwnedMatrices ArrayAccess::download(const Array& array) {
  OwnedMatrices numbers = OwnedMatrices::on_host({1, 1, array.size()}, array.field().order().bits());
  if (array.size() > 0) array.device().backend().copy(view(array), numbers);
  return numbers;
}

Array::Array(GF field, Shape shape, unsigned bits)
    : field_(std::move(field)),
      shape_(std::move(shape)),
      bits_(bits),
      words_(device().backend().allocate({1, 1, size()}, field_.order().bits()).storage) {}

std::size_t Array::size() const { return element_count(shape_); }

Array Array::to(Device device) const {
  return device == this->device() ? *this
                                  : ArrayAccess::upload(field_.on(device), shape_, ArrayAccess::download(*this));
}

Array Array::reshape(const Shape& shape) const {
  if (element_count(shape) != size()) throw InputError("cannot reshape " + describe(shape_) + " to " + describe(shape));
  Array reshaped = *this;
  reshaped.shape_ = shape;
  return reshaped;
}

Array Array::take(std::span<const std::uint64_t> positions, const Shape& shape) const {
  if (element_count(shape) != positions.size()) {
    throw InputError(std::to_string(positions.size()) + " positions do not fill shape " + describe(shape));
  }
  if (!positions.empty() && std::ranges::max(positions) >= size()) {
    throw InputError("position " + std::to_string(std::ranges::max(positions)) + " is outside shape " +
                     describe(shape_));
  }
  Array taken(field_, shape, bits_);
  if (!positions.empty()) device().backend().gather(ArrayAccess::view(*this), positions, ArrayAccess::view(taken));
  return taken;
}

std::vector<Natural> Array::values() const { return to_naturals(ArrayAccess::download(*this)); }

Bytes Array::to_bytes() const {
  const OwnedMatrices numbers = ArrayAccess::download(*this);
  Bytes bytes(size() * field_.element_bytes());
  pack(numbers.data, numbers.words, bytes, field_.element_bytes());
  return bytes;
}

bool Array::operator==(const Array& other) const {
  return field_.order() == other.field_.order() && shape_ == other.shape_ &&
         std::ranges::equal(ArrayAccess::download(*this).all_words(), ArrayAccess::download(other).all_words());
}

}  // namespace hashweave
