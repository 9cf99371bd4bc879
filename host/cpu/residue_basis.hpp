#pragma once

#include <memory>

#include "cpu/kernels.hpp"
#include "hashweave/natural.hpp"

namespace hashweave::cpu {

/// How many primes of `limb_bits` the products of a modulus need.
unsigned residue_primes(unsigned modulus_bits, unsigned limb_bits);

/// The latest is kept, since an elimination asks for it hundreds of times.
std::shared_ptr<const ResidueBasis> residue_basis(const Natural& modulus, unsigned limb_bits, unsigned limbs);

}  // namespace hashweave::cpu
