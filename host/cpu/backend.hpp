#pragma once

#include "compute/backend.hpp"
#include "cpu/kernels.hpp"

namespace hashweave::cpu {

/// The kernels that this processor can run, fastest first.
std::vector<Kernels> supported_kernels();

std::unique_ptr<Backend> make_backend(const Kernels& kernels);

/// On the kernels named by HASHWEAVE_CPU, or else the fastest.
Backend& backend();

}  // namespace hashweave::cpu
