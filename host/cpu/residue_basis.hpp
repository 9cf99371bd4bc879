#pragma once

#include <memory>

#include "cpu/kernels.hpp"
#include "hashweave/natural.hpp"

namespace hashweave::cpu {

/// How many primes it takes for sums below 2^sum_bits, or 0 if there are not so many.
unsigned residue_primes(double sum_bits);

/// The latest few are kept, since an elimination asks for them hundreds of times.
std::shared_ptr<const ResidueBasis> residue_basis(const Natural& modulus, unsigned primes);

}  // namespace hashweave::cpu
