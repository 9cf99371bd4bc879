#include "compute/strided.hpp"

#include <algorithm>

#include "base/matrices.hpp"
#include "base/threads.hpp"
#include "hashweave/error.hpp"

namespace hashweave {

StridedCopy::StridedCopy(const Shape& shape, unsigned element_words, const Word* its_from, const Strides& from_strides,
                         Word* its_to, const Strides& to_strides)
    : from(its_from), to(its_to), words(element_words) {
  for (std::size_t i = shape.size(); i-- > 0;) {
    if (shape[i] == 1) continue;
    const Axis last = axis_count == 0 ? Axis{words, 1, 1} : axes[axis_count - 1];
    const auto length = static_cast<std::ptrdiff_t>(last.length);
    if (from_strides[i] != last.from * length || to_strides[i] != last.to * length) {
      axes[axis_count++] = {shape[i], from_strides[i], to_strides[i]};
    } else {
      (axis_count == 0 ? words : axes[axis_count - 1].length) *= shape[i];
    }
  }
  for (unsigned i = 0; i < axis_count; ++i) runs *= axes[i].length;
}

void StridedCopy::run_on_host() const {
  // A task is some of the runs along the fastest axis, or else a piece of one long run.
  constexpr std::size_t kTaskWords = 1 << 16;
  const Axis inner = axis_count == 0 ? Axis{1, 0, 0} : axes[0];
  const std::size_t task_runs = std::clamp<std::size_t>(kTaskWords / words, 1, inner.length);
  const std::size_t pieces = divide_up(words, kTaskWords);
  const std::size_t parts = divide_up(inner.length, task_runs);
  parallel_for(runs / inner.length * parts * pieces, task_runs * (std::min(words, kTaskWords) / 2 + 5),
               [&](std::size_t task) {
                 const std::size_t word = task % pieces * kTaskWords;
                 const std::size_t first = task / pieces % parts * task_runs;
                 const Word* source = from + word;
                 Word* target = to + word;
                 for (std::size_t i = 1, line = task / pieces / parts; i < axis_count; line /= axes[i++].length) {
                   source += static_cast<std::ptrdiff_t>(line % axes[i].length) * axes[i].from;
                   target += static_cast<std::ptrdiff_t>(line % axes[i].length) * axes[i].to;
                 }
                 const std::size_t length = std::min(words - word, kTaskWords);
                 const auto end = static_cast<std::ptrdiff_t>(std::min(first + task_runs, inner.length));
                 for (auto i = static_cast<std::ptrdiff_t>(first); i < end; ++i)
                   std::copy_n(source + i * inner.from, length, target + i * inner.to);
               });
}

Strides dense_strides(const Shape& shape, unsigned element_words) {
  Strides strides(shape.size());
  std::size_t stride = element_words;
  for (std::size_t i = shape.size(); i-- > 0; stride *= std::max<std::size_t>(shape[i], 1)) {
    strides[i] = static_cast<std::ptrdiff_t>(stride);
  }
  return strides;
}

bool is_row_major(const Shape& shape, const Strides& strides, unsigned element_words) {
  std::size_t stride = element_words;
  for (std::size_t i = shape.size(); i-- > 0; stride *= shape[i]) {
    if (shape[i] != 1 && strides[i] != static_cast<std::ptrdiff_t>(stride)) return false;
  }
  return true;
}

Strides broadcast_strides(const Shape& shape, const Strides& strides, const Shape& target) {
  Strides result(target.size());
  for (std::size_t back = 1; back <= shape.size(); ++back) {
    const std::size_t length = shape[shape.size() - back];
    if (back > target.size() || (length != 1 && length != target[target.size() - back])) {
      throw InputError("cannot broadcast shape " + describe(shape) + " to " + describe(target));
    }
    result[target.size() - back] = length == 1 ? 0 : strides[shape.size() - back];
  }
  return result;
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  for (std::size_t back = 1; back <= shorter.size(); ++back) {
    std::size_t& length = result[result.size() - back];
    const std::size_t other = shorter[shorter.size() - back];
    if (length != other && length != 1 && other != 1) {
      throw InputError("shapes " + describe(a) + " and " + describe(b) + " do not broadcast");
    }
    if (length == 1) length = other;
  }
  return result;
}

std::size_t element_count(std::span<const std::size_t> shape) {
  constexpr std::size_t kMaxElements = std::size_t{1} << 40;
  if (shape.size() > kMaxDimensions)
    throw InputError("an array may have up to " + std::to_string(kMaxDimensions) + " dimensions");
  // Zero dimensions are left out of the test, so that no part of an empty shape can overflow either.
  std::size_t count = 1;
  for (const std::size_t length : shape) {
    if (__builtin_mul_overflow(count, std::max<std::size_t>(length, 1), &count) || count > kMaxElements) {
      throw InputError("an array of shape " + describe(shape) + " is too large");
    }
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : count;
}

std::string describe(std::span<const std::size_t> shape) {
  std::string text;
  for (const std::size_t length : shape) text += (text.empty() ? "" : ", ") + std::to_string(length);
  return "(" + text + (shape.size() == 1 ? ",)" : ")");
}

std::string at_index(std::size_t position, std::span<const std::size_t> shape) {
  if (shape.empty()) return {};
  Shape index(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) index[axis] = position % shape[axis];
  return " at index " + (shape.size() == 1 ? std::to_string(index[0]) : describe(index));
}

}  // namespace hashweave
