#pragma once

#include "algebra/backend.hpp"
#include "algebra/philox.hpp"
#include "hashweave/coding.hpp"

namespace hashweave {

/// Makes random combinations of rows, with 32-bit coefficients that a seed stands for.
class Mixer {
 public:
  Mixer(Natural order, const CodingOptions& options);

  struct Mixed {
    std::vector<std::uint64_t> seeds;  // one for each row of the stack
    OwnedMatrices rows;
  };
  /// `count` combinations, none with all coefficients zero, of the rows of each matrix.
  Mixed mix(const Matrices& sources, std::size_t count);

 private:
  std::uint64_t draw_seed();

  Natural order_;
  Device device_;
  std::optional<Philox> repeatable_;
};

/// Throws InputError past kMaxPacketsPerGeneration.
void check_packet_count(std::optional<std::size_t> count);

}  // namespace hashweave
