#include <cstring>

#include "base/threads.hpp"
#include "cpu/operations.hpp"

namespace hashweave::cpu {
namespace {

constexpr std::size_t kElementsPerTask = 1024;

template <class Each>
void for_each_element(const Matrices& a, const Matrices& b, const Matrices& out, const Each& each) {
  parallel_for(divide_up(out.count, kElementsPerTask), kElementsPerTask * (out.words + 2), [&](std::size_t task) {
    const std::size_t end = std::min(out.count, (task + 1) * kElementsPerTask);
    for (std::size_t i = task * kElementsPerTask; i < end; ++i) each(a.at(i), b.at(i), out.at(i));
  });
}

// out = a + Sign * b, with the modulus taken off, or put back, if that is what brings it into range. The choice is a
// mask, since no predictor can guess it.
template <int Sign>
void add_words(const Word* a, const Word* b, std::span<const Word> modulus, Word* out) {
  // Two words at a time; an odd last one is widened.
  const auto sweep = [&](const auto& term) {
    __int128_t carry = 0;
    const auto step = [&](std::size_t i, auto bytes) {
      carry += term([&](const Word* words) {
        std::uint64_t pair = 0;
        std::memcpy(&pair, words + i, bytes);
        return pair;
      });
      const auto pair = static_cast<std::uint64_t>(carry);
      std::memcpy(out + i, &pair, bytes);
      carry >>= 64;
    };
    for (std::size_t i = 0; i + 1 < modulus.size(); i += 2) step(i, std::integral_constant<std::size_t, 8>());
    if (modulus.size() % 2 == 1) step(modulus.size() - 1, std::integral_constant<std::size_t, 4>());
    return static_cast<std::uint64_t>(carry);
  };
  const std::uint64_t negative = sweep([&](auto read) {
    return Sign > 0 ? __int128_t{read(a)} + read(b) - read(modulus.data()) : __int128_t{read(a)} - read(b);
  });
  sweep([&](auto read) { return __int128_t{read(out)} + (read(modulus.data()) & negative); });
}

}  // namespace

void elementwise(const Kernels& kernels, Operation operation, const Natural& modulus, const Matrices& a,
                 const Matrices& b, const Matrices& out) {
  const std::span<const Word> n = modulus.words();
  if (operation == Operation::kAdd) {
    for_each_element(a, b, out, [n](const Word* x, const Word* y, Word* sum) { add_words<1>(x, y, n, sum); });
  } else if (operation == Operation::kSubtract) {
    for_each_element(a, b, out,
                     [n](const Word* x, const Word* y, Word* difference) { add_words<-1>(x, y, n, difference); });
  } else if (n.size() == 1) {
    for_each_element(a, b, out,
                     [n](const Word* x, const Word* y, Word* product) { *product = std::uint64_t{*x} * *y % n[0]; });
  } else {
    // For a single product, dividing costs half as much as entering and leaving Montgomery form.
    const auto line = [](const Matrices& view) { return chains::Grid::line(view.data, view.matrix_pitch); };
    make_engine(kernels, modulus, Reduction::kBarrett)
        ->run(chains::Pairs{{out.count, 1, out.words, line(out), out.words}, line(a), line(b)});
  }
}

}  // namespace hashweave::cpu
