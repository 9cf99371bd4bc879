// RSA moduli and roots, from OpenSSL.
#pragma once

#include "base/matrices.hpp"
#include "base/wiped.hpp"
#include "hashweave/natural.hpp"

namespace hashweave::secret {

/// Distinct safe primes, little-endian. Both are 7 mod 8, so 2 is a square.
struct Factors {
  SecretBytes p, q;

  /// Their product has exactly so many bits. The search takes variable time.
  static Factors generate(unsigned modulus_bits);
  [[nodiscard]] Natural modulus() const;
  /// Whether they are as stated above. One Fermat test each is enough, since a key is not an adversary's.
  [[nodiscard]] bool are_fit() const;
};

/// Replaces each number of a dense view by its e-th root. OpenSSL blinds the number, takes constant time, and checks
/// the root before it is released, since one faulty half would factor the modulus.
void take_roots(const Factors& factors, const Natural& e, const Matrices& numbers);

}  // namespace hashweave::secret
