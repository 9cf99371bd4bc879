// Backend operations on a set of kernels. Each spreads its work over threads.
#pragma once

#include "algebra/powers.hpp"
#include "cpu/kernels.hpp"

namespace hashweave::cpu {

void product(const Kernels& kernels, const Natural& modulus, const Matrices& left, const Matrices& right,
             const Matrices& out, bool accumulate);

/// Nearly all of its work goes to backend.product().
void eliminate(Backend& backend, const Natural& modulus, const Matrices& tableaus, std::span<std::int32_t> pivots);

std::unique_ptr<ChainEngine> make_engine(const Kernels& kernels, const Natural& modulus);

}  // namespace hashweave::cpu
