#include "compute/host_backend.hpp"

#include "base/packing.hpp"
#include "base/philox.hpp"

namespace hashweave {

void HostBackend::move(Direction direction, Word* first, std::span<const std::int64_t> offsets, const Matrices& dense) {
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    Word* const spread = first + offsets[i];
    Word* const packed = dense.data + i * dense.words;
    std::copy_n(direction == Direction::kGather ? spread : packed, dense.words,
                direction == Direction::kGather ? packed : spread);
  }
}

Survey HostBackend::survey(const Matrices& numbers, const Natural& bound) {
  const unsigned bits = max_bits(numbers.all_words(), numbers.words);
  return {bits, bits < bound.bits() ? std::nullopt : first_not_below(numbers.all_words(), bound)};
}

void HostBackend::random_words(std::span<const std::uint64_t> seeds, const Matrices& out) {
  for (std::size_t row = 0; row < seeds.size(); ++row) {
    std::generate_n(out.data + row * out.columns, out.columns, Philox(seeds[row]));
  }
}

}  // namespace hashweave
