#pragma once

#include <map>
#include <mutex>

#include "algebra/backend.hpp"
#include "hashweave/group.hpp"

namespace hashweave {

/// Products of powers of fixed generators. Each backend gets a table at first use, and a wider one as work adds up.
class FixedBases {
 public:
  /// `table_bytes` is as in HashOptions. Throws InputError if two generators are equal.
  FixedBases(Group group, std::span<const Natural> generators, std::optional<std::size_t> table_bytes);

  /// For a group's own generators. Everyone in the process shares one, and the latest outlives its users.
  static std::shared_ptr<FixedBases> shared(const Group& group, std::size_t symbols, Device device);

  /// out[0][r][0] = the product over k of generators[k] ^ exponents[0][r][k]. The table is sized for
  /// `expected_rows` over its life, or for all rows so far if those are more.
  void evaluate(Backend& backend, const Matrices& exponents, const Matrices& out, std::size_t expected_rows = 0);

 private:
  struct Use {
    TableWork work{};
    std::size_t rows_so_far = 0;
    std::shared_ptr<const PowerTable> table;
  };

  std::shared_ptr<const PowerTable> table_for(Backend& backend, std::size_t rows, std::size_t expected_rows);

  Group group_;
  OwnedMatrices generators_;
  std::optional<std::size_t> table_bytes_;
  std::mutex mutex_;
  std::map<Backend*, Use> uses_;
};

}  // namespace hashweave
