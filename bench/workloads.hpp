#pragma once

#include "bench/benchmark.hpp"

namespace hashweave::bench {

/// One operation on fresh random data.
struct Workload {
  std::size_t bytes;  // of payload, made or hashed by one run
  std::function<void()> run;
  /// Whether the last run's result is right.
  std::function<bool()> check;
};

struct Operation {
  std::string name;
  std::string unit;  // what `count` counts
  std::size_t max_count;
  /// Does what all counts share, such as building a table, and returns what makes a workload of a given count.
  std::function<std::function<Workload(std::size_t)>(const Options&, const Group&, Device)> prepare;
};

const std::vector<Operation>& operations();

}  // namespace hashweave::bench
