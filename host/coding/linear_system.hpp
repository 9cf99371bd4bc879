// A generation's packets as equations in its blocks, arranged so that uncoded blocks cost no elimination.
#pragma once

#include "format/gathering.hpp"

namespace hashweave {

/// With k coded packets and u uncoded ones, only the first k rows are eliminated, on the first k columns:
///
///                 unknowns:  missing blocks | known blocks
///     k coded packets        [ A     ...    |     B      ]
///     u uncoded packets      [ 0     ...    |     I      ]
struct LinearSystem {
  /// No two of the uncoded packets are the same block, and there are no more packets than blocks.
  LinearSystem(std::size_t its_generation, std::size_t blocks, PacketList held, PacketList fresh);

  [[nodiscard]] std::size_t blocks() const { return unknowns.size(); }

  std::size_t generation;
  std::vector<Packet*> packets;
  std::size_t coded;
  std::vector<Word> unknowns;  // the block for each column
  /// Set by queue_elimination(). False proves nothing, since another order of the missing blocks may work.
  bool has_diagonal_pivots;
};

using Systems = std::span<LinearSystem* const>;

/// Calls visit() for the systems that have coded packets, in groups with equally many blocks. Neighbours in a group
/// have about as many coded packets.
void for_each_stack(std::span<LinearSystem> systems, const std::function<void(Systems)>& visit);

/// Eliminates a stack of systems over a field. Each is padded, with rows of the identity, to the most coded packets
/// that any has. For a solution, the systems are square, and the result times a system's payloads gives the blocks of
/// its first unknowns.
Buffer queue_elimination(Queue& queue, const PacketCodec& codec, Goal goal, Systems systems);

}  // namespace hashweave
