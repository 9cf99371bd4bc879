#include "algebra/host_backend.hpp"

#include "algebra/philox.hpp"

namespace hashweave {

void HostBackend::random_words(std::span<const std::uint64_t> seeds, const Matrices& out) {
  for (std::size_t row = 0; row < seeds.size(); ++row) {
    std::generate_n(out.data + row * out.columns, out.columns, Philox(seeds[row]));
  }
}

}  // namespace hashweave
