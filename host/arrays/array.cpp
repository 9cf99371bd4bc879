// The operations of Array that allocate or move elements.
#include <numeric>

#include "arrays/array_access.hpp"
#include "arrays/array_storage.hpp"
#include "base/packing.hpp"
#include "base/threads.hpp"

namespace hashweave {
namespace {

constexpr std::size_t kPositionsAtOnce = std::size_t{1} << 18;

void check_position(std::uint64_t position, const Shape& shape, std::size_t size) {
  if (position >= size)
    throw InputError("position " + std::to_string(position) + " is outside shape " + describe(shape));
}

std::vector<std::int64_t> offsets_of(const Array& array, std::span<const std::uint64_t> positions) {
  check_interrupt();
  const Shape& shape = array.shape();
  const std::size_t size = array.size();
  const bool row_major = array.contiguous();
  const std::int64_t words = array.ring().element_words();
  std::vector<std::int64_t> offsets(positions.size());
  for (std::size_t i = 0; i < positions.size(); ++i) {
    std::uint64_t rest = positions[i];
    check_position(rest, shape, size);
    if (row_major) offsets[i] = static_cast<std::int64_t>(rest) * words;
    for (std::size_t axis = shape.size(); !row_major && axis-- > 0; rest /= shape[axis]) {
      offsets[i] += static_cast<std::int64_t>(rest % shape[axis]) * array.strides()[axis];
    }
  }
  return offsets;
}

void require_writable(const Array& array) {
  if (!array.writable()) throw InputError("the array is read-only");
}

}  // namespace

std::string describe(const Zmod& ring) {
  std::string digits = ring.modulus().to_string();
  if (digits.size() <= 24) return digits;
  return digits.substr(0, 8) + "..." + digits.substr(digits.size() - 8) + " (" + std::to_string(ring.modulus().bits()) +
         " bits)";
}

void require_same_device(const Array& a, const Array& b) {
  if (a.device() != b.device()) {
    throw InputError("the operands are on different devices: " + a.device().name() + " and " + b.device().name());
  }
}

void require_same_modulus(const Array& a, const Array& b) {
  if (a.ring().modulus() != b.ring().modulus()) {
    throw InputError("the operands have different moduli: " + describe(a.ring()) + " and " + describe(b.ring()));
  }
}

void require_same_ring(const Array& a, const Array& b) {
  require_same_modulus(a, b);
  require_same_device(a, b);
}

void throw_out_of_range(const Zmod& ring, std::size_t position, const Shape& shape) {
  throw InputError("the value" + at_index(position, shape) + " is out of range for the modulus " + describe(ring));
}

Array ArrayAccess::allocate(const Zmod& ring, const Shape& shape) {
  Backend& backend = ring.device().backend();
  const OwnedMatrices memory = backend.allocate({1, 1, element_count(shape)}, ring.modulus().bits());
  return {ring, shape, dense_strides(shape, memory.words), std::make_shared<Array::Storage>(backend, memory.storage),
          memory.data};
}

Array ArrayAccess::wrap(const Zmod& ring, Word* first, const Shape& shape, const MemoryOptions& options) {
  Array array(ring, shape, options.strides.empty() ? dense_strides(shape, ring.element_words()) : options.strides,
              std::make_shared<Array::Storage>(ring.device().backend(), options.owner), first);
  array.writable_ = options.writable;
  return array;
}

Array ArrayAccess::operand(const Array& array) {
  if (array.size() == 0) return array;
  array.storage_->await_caller();
  Backend& backend = array.device().backend();
  const unsigned words = array.ring().element_words();
  Array dense = array;
  if (!array.contiguous()) {
    dense = allocate(array.ring(), array.shape_);
    backend.copy({array.shape_, words, array.first_, array.strides_, dense.first_, dense.strides_});
  }
  if (array.storage_->shared()) {
    if (const auto position = backend.survey(elements(dense), array.ring().modulus()).first_not_below) {
      throw_out_of_range(array.ring(), *position, array.shape_);
    }
  }
  return dense;
}

Array ArrayAccess::upload(const Zmod& ring, const Shape& shape, const OwnedMatrices& numbers) {
  Backend& backend = ring.device().backend();
  if (backend.keeps_on_host()) return wrap(ring, numbers.data, shape, {.owner = numbers.storage});
  Array array = allocate(ring, shape);
  if (array.size() > 0) backend.copy(numbers, elements(array));
  return array;
}

OwnedMatrices ArrayAccess::on_host(const Array& array) {
  const Array dense = operand(array);
  Backend& backend = array.device().backend();
  const Extent extent{1, 1, array.size()};
  const unsigned bits = array.ring().modulus().bits();
  if (backend.keeps_on_host()) return {Matrices::dense(dense.first_, extent, bits), {dense.storage_, dense.first_}};
  OwnedMatrices numbers = OwnedMatrices::on_host(extent, bits);
  if (array.size() > 0) backend.copy(elements(dense), numbers);
  return numbers;
}

Array Array::copy() const {
  Array dense = ArrayAccess::operand(*this);
  if (dense.storage_ != storage_) return dense;
  Array result = ArrayAccess::allocate(ring_, shape_);
  if (size() > 0) device().backend().copy(ArrayAccess::elements(dense), ArrayAccess::elements(result));
  return result;
}

Array Array::to(Device target) const {
  if (target == device()) return *this;
  Array result = ArrayAccess::allocate(ring_.on(target), shape_);
  if (size() == 0) return result;
  Matrices destination = ArrayAccess::elements(result);
  if (target.backend().keeps_on_host()) {
    destination.place = Place::kHost;
    device().backend().copy(ArrayAccess::elements(ArrayAccess::operand(*this)), destination);
  } else {
    target.backend().copy(ArrayAccess::on_host(*this), destination);
  }
  return result;
}

Array Array::take(std::span<const std::uint64_t> positions, const Shape& shape) const {
  if (element_count(shape) != positions.size()) {
    throw InputError(std::to_string(positions.size()) + " positions do not fill shape " + describe(shape));
  }
  Array taken = ArrayAccess::allocate(ring_, shape);
  const Matrices elements = ArrayAccess::elements(taken);
  Backend& backend = device().backend();
  storage_->await_caller();
  for_each_run(positions.size(), kPositionsAtOnce, [&](std::size_t first, std::size_t count) {
    backend.move(Direction::kGather, first_, offsets_of(*this, positions.subspan(first, count)),
                 elements.matrices(first, count));
  });
  if (storage_->shared() && !positions.empty()) {
    if (const auto bad = backend.survey(elements, ring_.modulus()).first_not_below)
      throw_out_of_range(ring_, positions[*bad], shape_);
  }
  return taken;
}

void Array::assign(const Array& values) const {
  require_same_ring(*this, values);
  require_writable(*this);
  // Memory that the caller shares may overlap this array through another storage.
  const bool may_overlap = values.storage_ == storage_ || (values.storage_->shared() && storage_->shared());
  Array source = may_overlap ? values.copy() : ArrayAccess::operand(values);
  while (source.shape_.size() > shape_.size() && source.shape_.front() == 1) source = source.select(0, 0);
  const Strides strides = broadcast_strides(source.shape_, source.strides_, shape_);
  storage_->await_caller();
  if (size() > 0) device().backend().copy({shape_, ring_.element_words(), source.first_, strides, first_, strides_});
}

void Array::put(std::span<const std::uint64_t> positions, const Array& values) const {
  require_same_ring(*this, values);
  require_writable(*this);
  if (values.size() != positions.size()) {
    throw InputError("there are " + std::to_string(values.size()) + " values for " + std::to_string(positions.size()) +
                     " positions");
  }
  if (positions.empty()) return;
  check_position(std::ranges::max(positions), shape_, size());
  const Array source = values.copy();
  storage_->await_caller();
  for_each_run(positions.size(), kPositionsAtOnce, [&](std::size_t first, std::size_t count) {
    // Two threads that wrote one element could mix their words, so only the last value for each is sent.
    const std::vector<std::int64_t> offsets = offsets_of(*this, positions.subspan(first, count));
    std::vector<std::uint64_t> order(count);
    std::iota(order.rbegin(), order.rend(), first);
    const auto offset_of = [&](std::uint64_t i) { return offsets[i - first]; };
    std::ranges::stable_sort(order, {}, offset_of);
    order.erase(std::ranges::unique(order, {}, offset_of).begin(), order.end());
    std::vector<std::int64_t> distinct(order.size());
    std::ranges::transform(order, distinct.begin(), offset_of);
    device().backend().move(Direction::kScatter, first_, distinct,
                            ArrayAccess::elements(source.take(order, {order.size()})));
  });
}

std::vector<Natural> Array::values() const { return to_naturals(ArrayAccess::on_host(*this)); }

Bytes Array::to_bytes() const {
  Bytes bytes(size() * ring_.element_bytes());
  to_bytes(bytes);
  return bytes;
}

void Array::to_bytes(std::span<std::uint8_t> target) const {
  if (target.size() != size() * ring_.element_bytes()) {
    throw InputError("the array takes " + std::to_string(size() * ring_.element_bytes()) + " bytes, not " +
                     std::to_string(target.size()));
  }
  const OwnedMatrices numbers = ArrayAccess::on_host(*this);
  pack(numbers.data, numbers.words, target, ring_.element_bytes());
}

bool Array::operator==(const Array& other) const {
  return ring_.modulus() == other.ring_.modulus() && shape_ == other.shape_ &&
         std::ranges::equal(ArrayAccess::on_host(*this).all_words(), ArrayAccess::on_host(other).all_words());
}

Array concatenate(std::span<const Array> arrays, std::size_t axis) {
  if (arrays.empty()) throw InputError("there must be at least one array to join");
  const auto without_axis = [&](const Array& array) { return array.slice(axis, {}).shape(); };
  Shape shape = without_axis(arrays.front());
  for (const Array& array : arrays) {
    require_same_ring(arrays.front(), array);
    if (without_axis(array) != without_axis(arrays.front())) {
      throw InputError("cannot join shapes " + describe(arrays.front().shape()) + " and " + describe(array.shape()) +
                       " along axis " + std::to_string(axis));
    }
    shape[axis] += array.shape()[axis];
  }
  Array joined = ArrayAccess::allocate(arrays.front().ring(), shape);
  std::size_t start = 0;
  for (const Array& array : arrays) {
    joined.slice(axis, {start, array.shape()[axis]}).assign(array);
    start += array.shape()[axis];
  }
  return joined;
}

}  // namespace hashweave
