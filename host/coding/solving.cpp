#include "coding/solving.hpp"

#include "base/packing.hpp"
#include "base/threads.hpp"
#include "compute/integer_matrices.hpp"

namespace hashweave {
namespace {

// One part of each generation's packets, with packet k in row pivots[k], as its echelon form expects.
template <class Part>
OwnedMatrices arranged(std::span<const FullGeneration> generations, std::size_t columns, unsigned bits,
                       const Part& part) {
  OwnedMatrices stack = OwnedMatrices::on_host({generations.size(), generations.front().rows.size(), columns}, bits);
  parallel_for(stack.count, stack.matrix_pitch, [&](std::size_t m) {
    const Matrices rows = part(generations[m]);
    for (std::size_t k = 0; k < stack.rows; ++k)
      std::copy_n(rows.at(0, k), stack.row_pitch, stack.at(m, generations[m].echelon.pivots[k]));
  });
  return stack;
}

Bytes checked_bytes(const Manifest::State& manifest, std::size_t generation, const Matrices& symbols) {
  const Layout& layout = manifest.layout;
  const std::size_t size = layout.bytes_in(generation);
  Bytes bytes(symbols.rows * layout.block_bytes());
  pack(symbols.data, symbols.words, bytes, layout.symbol_bytes);
  const bool in_range = max_bits(symbols) <= 8 * layout.symbol_bytes;
  const bool padded = std::ranges::all_of(std::span(bytes).subspan(size), std::logical_not());
  bytes.resize(size);
  if (!in_range || !padded || crypto::sha256(bytes) != manifest.record.digests[generation]) bytes.clear();
  return bytes;
}

}  // namespace

std::vector<Bytes> solve_generations(const Manifest::State& manifest, Backend& backend, const Natural& prime,
                                     std::span<const FullGeneration> generations) {
  const CodingRing& ring = manifest.ring;
  const std::size_t blocks = generations.front().rows.size();
  const OwnedMatrices inverses = arranged(generations, blocks, prime.bits(), [&](const FullGeneration& full) {
    return Matrices::dense(full.echelon.tableau.data(), {1, blocks, blocks}, prime.bits());
  });
  const OwnedMatrices payloads = arranged(generations, manifest.layout.symbols, ring.symbol_limit().bits(),
                                          [](const FullGeneration& full) { return full.rows.payloads; });
  const OwnedMatrices symbols =
      OwnedMatrices::on_host(payloads, ring.integers() == nullptr ? prime.bits() : 8 * manifest.layout.symbol_bytes);
  std::vector<bool> solved(generations.size(), true);
  if (ring.integers() == nullptr) {
    backend.product(prime, tightened(inverses), payloads, symbols, false);
  } else {
    const OwnedMatrices coefficients = arranged(generations, blocks, ring.coefficient_limit().bits(),
                                                [](const FullGeneration& full) { return full.rows.coefficients; });
    for (std::size_t m = 0; m < solved.size(); ++m) {
      solved[m] = solve_exactly(backend, prime, tightened(inverses.matrices(m, 1)), coefficients.matrices(m, 1),
                                payloads.matrices(m, 1), symbols.matrices(m, 1));
    }
  }
  std::vector<Bytes> plain(generations.size());
  parallel_for(plain.size(), blocks * manifest.layout.block_bytes(), [&](std::size_t m) {
    if (solved[m]) plain[m] = checked_bytes(manifest, generations[m].number, symbols.matrices(m, 1));
  });
  return plain;
}

}  // namespace hashweave
