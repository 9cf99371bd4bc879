#pragma once

#include "compute/backend.hpp"

namespace hashweave {

/// A backend that keeps its numbers in host memory, and gives each member a share of every batch.
std::unique_ptr<Backend> make_fleet(std::string name, std::vector<Backend*> members);

}  // namespace hashweave
