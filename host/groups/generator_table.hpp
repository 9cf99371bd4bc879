#pragma once

#include "groups/growing_table.hpp"
#include "hashweave/group.hpp"

namespace hashweave {

/// Throws InputError if two numbers of the one row are equal.
void check_distinct(const Matrices& generators);

/// The table behind a homomorphic hash. Throws InputError if two generators are equal.
std::shared_ptr<GrowingTable> generator_table(const Group& group, std::span<const Natural> generators,
                                              std::optional<std::size_t> table_bytes);

/// For a group's own generators. Everyone in the process shares it, whatever their length, and the latest group's
/// outlives its users.
std::shared_ptr<GrowingTable> shared_generator_table(const Group& group, std::size_t symbols);

/// Builds the shared tables for every length up to `symbols`, and keeps them until the process ends.
void prepare_generator_tables(const Group& group, std::size_t symbols, Backend& backend);

}  // namespace hashweave
