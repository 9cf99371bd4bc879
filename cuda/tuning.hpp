// The choices that only a card can settle. These values come from modelling: `hashweave bench --sweep` times the
// others.
#pragma once

#include <cstddef>
#include <vector>

namespace hashweave::cuda {

/// Read at each operation, and so not to be changed during one.
struct Tuning {
  /// The most that a table takes by default, which bounds its window. Zero means a quarter of the free memory.
  std::size_t table_mib = 0;
  /// Horner's rule gets more lanes a number while its chains fill under this share of the card.
  std::size_t spread_below_percent = 50;
  /// A piece of hashing is large enough for its parallel passes to dwarf its serial ones, which overlap the next piece.
  std::size_t compute_piece_mib = 256;
  /// A stack of products is cut so that copies overlap kernels, and left residues stay in L2.
  std::size_t stack_piece_mib = 24;
  /// A slice of a coding job has enough generations for every host core to hash one, and a batch has a few slices.
  std::size_t slice_mib = 32;
  /// More blocks balance the load; fewer reload their coefficients less often.
  std::size_t encode_blocks_per_multiprocessor = 8;
  /// Of 8 columns, in a block of the residue product. Wider blocks read the left residues less often.
  std::size_t residue_tiles = 3;
  /// Stacks with fewer entries for each multiprocessor are inverted step by step, in one launch.
  std::size_t block_inversion_entries = 1000;
};

inline Tuning tuning;

struct Choice {
  const char* name;
  std::size_t Tuning::* value;
  const char* operation;  // of the benchmark, which it affects most
  std::vector<std::size_t> candidates;
};

inline std::vector<Choice> tuning_choices() {
  return {{"table_mib", &Tuning::table_mib, "hash", {8, 24, 48, 96, 320, 0}},
          {"spread_below_percent", &Tuning::spread_below_percent, "power", {0, 25, 50, 100, 400}},
          {"compute_piece_mib", &Tuning::compute_piece_mib, "hash", {64, 256, 1024}},
          {"stack_piece_mib", &Tuning::stack_piece_mib, "product", {8, 24, 48, 192}},
          {"encode_blocks_per_multiprocessor", &Tuning::encode_blocks_per_multiprocessor, "encode", {1, 2, 4, 8, 16}},
          {"residue_tiles", &Tuning::residue_tiles, "product", {1, 2, 3}},
          {"block_inversion_entries", &Tuning::block_inversion_entries, "inverse", {0, 300, 1000, 3000, 10'000}}};
}

}  // namespace hashweave::cuda
