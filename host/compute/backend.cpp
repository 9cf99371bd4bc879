#include "compute/backend.hpp"

#include "base/threads.hpp"
#include "compute/serial_curve.hpp"

namespace hashweave {

void Backend::map_to_curve(const Matrices& uniform, const Matrices& encodings) {
  parallel_for(uniform.count, 15'000,
               [&](std::size_t i) { element_from_hash(bytes_of(uniform.row(i, 0)).first<64>(), encodings.at(i)); });
}

std::optional<std::size_t> Backend::first_invalid_point(const Matrices& encodings) {
  const OwnedMatrices again = raise_all(*this, CurveAddition{}, encodings, 1);
  for (std::size_t i = 0; i < again.count; ++i) {
    if (!std::ranges::equal(again.row(i, 0), encodings.row(i, 0))) return i;
  }
  return std::nullopt;
}

}  // namespace hashweave
