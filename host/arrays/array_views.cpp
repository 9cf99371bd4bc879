// The operations of Array that move no elements.
#include <numeric>

#include "arrays/array_access.hpp"
#include "arrays/array_storage.hpp"

namespace hashweave {
namespace {

void check_axis(std::size_t axis, const Shape& shape) {
  if (axis >= shape.size())
    throw InputError("there is no axis " + std::to_string(axis) + " in shape " + describe(shape));
}

}  // namespace

Array::Array(Zmod ring, Shape shape, Strides strides, std::shared_ptr<Storage> storage, Word* first)
    : ring_(std::move(ring)),
      shape_(std::move(shape)),
      strides_(std::move(strides)),
      storage_(std::move(storage)),
      first_(first) {}

std::size_t Array::size() const { return element_count(shape_); }

bool Array::contiguous() const { return is_row_major(shape_, strides_, ring_.element_words()); }

Array Array::slice(std::size_t axis, Slice range) const {
  check_axis(axis, shape_);
  const auto length = static_cast<__int128_t>(shape_[axis]);
  const __int128_t last = range.start + (__int128_t{range.count} - 1) * range.step;
  if (range.step == 0 || (range.count > 0 && (range.start >= length || last < 0 || last >= length))) {
    throw InputError("the index or slice lies outside axis " + std::to_string(axis) + " of shape " + describe(shape_));
  }
  Array view = *this;
  view.shape_[axis] = range.count;
  if (view.size() > 0) view.first_ += static_cast<std::ptrdiff_t>(range.start) * strides_[axis];
  if (range.count > 1) view.strides_[axis] *= range.step;
  return view;
}

Array Array::select(std::size_t axis, std::size_t index) const {
  Array view = slice(axis, {index, 1});
  view.shape_.erase(view.shape_.begin() + static_cast<std::ptrdiff_t>(axis));
  view.strides_.erase(view.strides_.begin() + static_cast<std::ptrdiff_t>(axis));
  return view;
}

Array Array::transpose(std::span<const std::size_t> axes) const {
  Shape all(shape_.size());
  std::iota(all.begin(), all.end(), 0);
  if (!std::ranges::is_permutation(axes, all)) {
    throw InputError(describe(axes) + " is not an order of the axes of shape " + describe(shape_));
  }
  Array view = *this;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    view.shape_[i] = shape_[axes[i]];
    view.strides_[i] = strides_[axes[i]];
  }
  return view;
}

// NOLINTNEXTLINE(misc-no-recursion): a copy is row-major
Array Array::reshape(const Shape& shape) const {
  if (element_count(shape) != size()) throw InputError("cannot reshape " + describe(shape_) + " to " + describe(shape));
  Array view = *this;
  view.shape_ = shape;
  view.strides_ = dense_strides(shape, ring_.element_words());
  if (size() == 0 || contiguous()) return view;
  // From the fastest axis on, the new axes divide up runs of elements that are evenly spaced.
  std::size_t from = shape_.size();
  std::size_t run = 1;
  std::ptrdiff_t stride = 0;
  for (std::size_t to = shape.size(); to-- > 0;) {
    while (run % shape[to] != 0) {
      if (shape_[--from] == 1) continue;
      if (run == 1) stride = strides_[from];
      if (strides_[from] != stride * static_cast<std::ptrdiff_t>(run)) return copy().reshape(shape);
      run *= shape_[from];
    }
    view.strides_[to] = stride;
    run /= shape[to];
    stride *= static_cast<std::ptrdiff_t>(shape[to]);
  }
  return view;
}

Array Array::broadcast_to(const Shape& shape) const {
  element_count(shape);
  Array view(ring_, shape, broadcast_strides(shape_, strides_, shape), storage_, first_);
  view.writable_ = false;
  return view;
}

Word* Array::share(std::optional<Stream> stream) const {
  storage_->share(stream);
  return first_;
}

}  // namespace hashweave
