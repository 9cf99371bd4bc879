#include "coding/solving.hpp"

#include "base/packing.hpp"
#include "base/threads.hpp"
#include "coding/independence.hpp"
#include "compute/integer_matrices.hpp"
#include "devices/host.hpp"

namespace hashweave {

// Row i of `solved` is the block of unknown i. The blocks after those are uncoded packets.
void Solver::finish(const LinearSystem& system, const Matrices& solved, const Delivery& deliver) const {
  const Layout& layout = manifest.layout;
  const OwnedBytes bytes = OwnedBytes::allocate(system.blocks() * layout.block_bytes());
  for (std::size_t i = 0; i < system.blocks(); ++i) {
    PacketView block = *system.packets[i];
    if (i < solved.rows) block.set_payload(solved, 0, i);
    if (!repack(block.payload, block.symbol_width, &bytes[system.unknowns[i] * layout.block_bytes()],
                layout.symbol_bytes, layout.symbols))
      return;
    // A file's symbols are below every ring's limit.
    if (i >= solved.rows) system.packets[i]->range_checked = true;
  }
  const OwnedBytes content{bytes.first(layout.bytes_in(system.generation)), bytes.storage};
  if (std::ranges::all_of(bytes.subspan(content.size()), std::logical_not()) &&
      crypto::sha256(content) == manifest.record.digests[system.generation])
    deliver(system, content);
}

// All of a share's inversions go at once, since each takes many small steps. Meanwhile the payloads are on their way.
void Solver::attempt_in_field(Systems stack, const Delivery& deliver) const {
  const PacketCodec& codec = manifest.codec;
  const std::size_t blocks = stack.front()->blocks();
  const std::size_t bytes = blocks * codec.row_layout().bytes();
  const auto solve_share = [&](Queue& queue, Range share) {
    const Buffer inverses = queue_elimination(queue, codec, Goal::kSolution, share.of(stack));
    queue.split(share.count, bytes, [&](Queue& slice_queue, Range slice) {
      const Systems systems = slice.of(share.of(stack));
      std::vector<Packet*> packets;
      for (const LinearSystem* system : systems) packets.append_range(system->packets);
      const Buffer payloads = gather_payloads(slice_queue, codec, packets).stacked(systems.size());
      const std::size_t rows = systems.back()->coded;
      const Matrices solved = slice_queue.staging({systems.size(), rows, codec.layout().symbols}, prime.bits());
      slice_queue.await_parent();
      slice_queue.product(prime, inverses.matrices(slice.first, slice.count).row_range(0, rows), payloads,
                          slice_queue.output(solved));
      slice_queue.then([=, this, &deliver] {
        parallel_for(systems.size(), bytes, [&](std::size_t m) {
          finish(*systems[m], solved.matrices(m, 1).row_range(0, systems[m]->coded), deliver);
        });
      });
    });
  };
  device.backend().run(stack.size(), {.bytes = bytes, .nanoseconds = 2000 * stack.back()->coded + bytes}, solve_share);
}

// The uncoded packets take part here like any others.
void Solver::attempt_over_integers(LinearSystem& system, const Delivery& deliver) const {
  const std::size_t blocks = system.blocks();
  Backend& backend = host_backend(device);
  const OwnedMatrices coefficients = resized(read_coefficients(manifest.codec, system.packets).column_range(0, blocks),
                                             manifest.codec.row_layout().coefficient_bits);
  const OwnedMatrices tableau = residues(coefficients, prime);
  std::vector<std::int32_t> pivots(blocks, kNoPivot);
  backend.eliminate(prime, tableau, pivots, {});
  if (std::ranges::any_of(pivots, lacks_pivot)) return;
  const OwnedMatrices inverse = OwnedMatrices::on_host(tableau, prime.bits());
  for (std::size_t i = 0; i < blocks; ++i) {
    for (std::size_t k = 0; k < blocks; ++k)
      std::ranges::copy(tableau.element(0, i, pivots[k]), inverse.at(0, pivots[i], k));
  }
  const OwnedMatrices solved =
      OwnedMatrices::on_host({1, blocks, manifest.layout.symbols}, 8 * manifest.layout.symbol_bytes);
  std::ranges::iota(system.unknowns, 0);
  system.has_diagonal_pivots = true;
  if (solve_exactly(backend, prime, tightened(inverse), coefficients, read_payloads(manifest.codec, system.packets),
                    solved))
    finish(system, solved, deliver);
}

void Solver::attempt(std::span<LinearSystem> systems, const Delivery& deliver) const {
  std::vector<const LinearSystem*> uncoded;
  for (const LinearSystem& system : systems) {
    if (system.coded == 0) uncoded.push_back(&system);
  }
  parallel_for(uncoded.size(), manifest.layout.generation_bytes(),
               [&](std::size_t i) { finish(*uncoded[i], Matrices{{1, 0, 0}}, deliver); });
  for_each_stack(systems, [&](Systems stack) {
    if (manifest.ring.integers() == nullptr) return attempt_in_field(stack, deliver);
    parallel_for(stack.size(), 100 * manifest.layout.generation_bytes(),
                 [&](std::size_t i) { attempt_over_integers(*stack[i], deliver); });
  });
}

// Each row of an echelon form finds a pivot among the columns that those before it have left. With the columns in that
// order, the pivots are on the diagonal.
void Solver::solve(std::span<LinearSystem> systems, const Delivery& deliver) const {
  attempt(systems, deliver);
  std::vector<LinearSystem> reordered;
  for (const LinearSystem& system : systems) {
    if (system.has_diagonal_pivots) continue;
    Echelon echelon(system.blocks(), prime.bits());
    const Echelon none = echelon;
    for (const Word block : std::span(system.unknowns).subspan(system.coded)) echelon.add_unit(block);
    extend_echelon(manifest.codec, host_backend(device), prime, none, std::span(system.packets).first(system.coded),
                   echelon);
    std::ranges::copy(echelon.solved(), reordered.emplace_back(system).unknowns.begin());
  }
  attempt(reordered, deliver);
}

}  // namespace hashweave
