#pragma once

#include "compute/backend.hpp"

namespace hashweave::reference {

/// Textbook algorithms on GMP, on one thread: the oracle for the other backends, and the baseline for their speed.
Backend& backend();

}  // namespace hashweave::reference
