#include "coding/linear_system.hpp"

#include <ranges>

#include "base/threads.hpp"

namespace hashweave {
namespace {

void write_rows(const PacketCodec& codec, const LinearSystem& system, const Matrices& rows) {
  const OwnedMatrices row = OwnedMatrices::on_host({1, 1, system.blocks()}, rows.bits);
  std::ranges::fill(rows.all_words(), 0);
  for (std::size_t i = 0; i < system.coded; ++i) {
    codec.read_coefficients(*system.packets[i], row.all_words(), row.words);
    for (std::size_t column = 0; column < rows.columns; ++column)
      std::ranges::copy(row.element(0, 0, system.unknowns[column]), rows.at(0, i, column));
  }
  for (std::size_t i = system.coded; i < rows.rows; ++i) *rows.at(0, i, i) = 1;
}

// The numbers are only as wide as they need be.
Buffer narrow_tableaus(Queue& queue, const PacketCodec& codec, Systems systems, Extent extent) {
  std::vector<Packet*> coded;
  for (const LinearSystem* system : systems) coded.append_range(std::span(system->packets).first(system->coded));
  const auto is_plain = [&](const LinearSystem* system) {
    return system->coded == extent.rows && std::ranges::is_sorted(system->unknowns);
  };
  if (std::ranges::all_of(systems, is_plain))
    return gather_coefficients(queue, codec, coded).stacked(extent.count).column_range(0, extent.columns);
  const Matrices staged = queue.staging(extent, coefficient_bits(coded));
  parallel_for(systems.size(), 8 * extent.rows * systems.front()->blocks(),
               [&](std::size_t m) { write_rows(codec, *systems[m], staged.matrices(m, 1)); });
  return queue.input(staged);
}

}  // namespace

LinearSystem::LinearSystem(std::size_t its_generation, std::size_t blocks, PacketList held, PacketList fresh)
    : generation(its_generation), packets(std::from_range, held) {
  packets.append_range(fresh);
  const auto uncoded = std::ranges::stable_partition(packets, std::not_fn(&Packet::is_uncoded));
  coded = packets.size() - uncoded.size();
  has_diagonal_pivots = coded == 0;
  std::vector<bool> known(blocks);
  for (const Packet* packet : uncoded) known[packet->index_or_seed] = true;
  for (std::size_t block = 0; block < blocks; ++block) {
    if (!known[block]) unknowns.push_back(block);
  }
  for (const Packet* packet : uncoded) unknowns.push_back(packet->index_or_seed);
}

void for_each_stack(std::span<LinearSystem> systems, const std::function<void(Systems)>& visit) {
  std::vector<LinearSystem*> sorted;
  for (LinearSystem& system : systems) {
    if (system.coded > 0) sorted.push_back(&system);
  }
  std::ranges::stable_sort(sorted, {},
                           [](const LinearSystem* system) { return std::pair(system->blocks(), system->coded); });
  for_each_alike(
      {0, sorted.size()}, [&](std::size_t i) { return sorted[i]->blocks(); },
      [&](Range alike) { visit(alike.of(sorted)); });
}

Buffer queue_elimination(Queue& queue, const PacketCodec& codec, Goal goal, Systems systems) {
  const Natural& order = codec.ring().symbol_limit();
  const std::size_t rows = std::ranges::max(systems, {}, &LinearSystem::coded)->coded;
  const Extent extent{systems.size(), rows, goal == Goal::kPivots ? rows : systems.front()->blocks()};
  Buffer tableaus = queue.allocate(extent, order.bits());
  queue.copy(narrow_tableaus(queue, codec, systems, extent), tableaus);
  const Matrices pivots = queue.staging({systems.size(), 1, rows}, kWordBits);
  queue.eliminate(goal, order, tableaus, queue.output(pivots));
  queue.then([=] {
    for (std::size_t m = 0; m < systems.size(); ++m)
      systems[m]->has_diagonal_pivots = std::ranges::equal(pivots.row(m, 0), std::views::iota(0UZ, rows));
  });
  return tableaus;
}

}  // namespace hashweave
