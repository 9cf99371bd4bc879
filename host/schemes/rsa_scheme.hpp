// What the two schemes of Gennaro, Katz, Krawczyk and Rabin share: squares modulo N, and exponents that are integers.
#pragma once

#include "base/gmp.hpp"
#include "schemes/equation.hpp"

namespace hashweave {

/// Fills a dense view with the squares QR(label, ..., i), which are units with no known relation. `prefix` is the frame
/// of everything before i.
void hash_to_squares(const Natural& modulus, ByteView prefix, const Matrices& out);

/// The longest exponent in a claim, for packets whose numbers are below the limit.
unsigned claim_bits(const CodingRing& ring, const Natural& limit);

/// The product of g_j ^ v_j.
class SymbolPowers {
 public:
  /// With g_j = QR(label, j), or with the one base 2 if there is no label.
  SymbolPowers(const ManifestRecord& record, const CodingRing& ring, const char* label);

  /// For each row of one dense matrix.
  OwnedMatrices operator()(Backend& backend, const Matrices& payloads, std::size_t expected_rows = 0);

 private:
  [[nodiscard]] std::shared_ptr<GrowingTable> make_table(Backend& backend) const;

  const Natural& modulus_;
  const char* label_;
  std::size_t symbols_;  // that are not padding in every block
  unsigned exponent_bits_;
  unsigned pieces_;  // of each exponent
  Cache<std::shared_ptr<GrowingTable>> table_;
};

/// Squaring drops the factors of order 2, such as -1, which would pass a batch half the time.
bool squares_agree(const mpz_class& a, const mpz_class& b, const mpz_class& modulus);

}  // namespace hashweave
