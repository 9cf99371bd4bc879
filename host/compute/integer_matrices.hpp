// Matrices of plain non-negative integers in host memory, on GMP.
#pragma once

#include "compute/backend.hpp"

namespace hashweave {

/// out = left x right. Every sum must fit an element of `out`.
void integer_product(const Matrices& left, const Matrices& right, const Matrices& out);

OwnedMatrices residues(const Matrices& numbers, const Natural& modulus);

/// Finds the X, with entries below 2^out.bits, for which left x X = right, by Dixon's lifting. `inverse` is that of
/// `left` modulo the prime, and each is one matrix. If there is no such X, this returns false, but for a chance of
/// 2^-32.
bool solve_exactly(Backend& backend, const Natural& prime, const Matrices& inverse, const Matrices& left,
                   const Matrices& right, const Matrices& out);

}  // namespace hashweave
