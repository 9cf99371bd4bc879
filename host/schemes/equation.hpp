// The two sides of every built-in scheme's equation: powers of the symbols' bases, and powers of the blocks'.
#pragma once

#include <list>

#include "groups/growing_table.hpp"
#include "schemes/scheme.hpp"

namespace hashweave {

/// The sum of each claim's rows, from a dense matrix with a row for each term.
OwnedMatrices sum_of_terms(Device device, const CodingRing& ring, const Claims& claims, const Matrices& rows);

/// Products of powers of bases that differ from one generation to the next.
class BlockBases {
 public:
  /// Fills one row with a generation's bases.
  using Fetch = std::function<void(std::size_t generation, const Matrices& bases)>;

  BlockBases(GroupLaw law, const Layout& layout, unsigned max_exponent_bits, Fetch fetch)
      : law_(std::move(law)), layout_(layout), max_exponent_bits_(max_exponent_bits), fetch_(std::move(fetch)) {}

  /// For each claim, the product over its terms of bases ^ exponents. `exponents` has a row for each term.
  OwnedMatrices products(Backend& backend, const Claims& claims, const Matrices& exponents);

 private:
  [[nodiscard]] OwnedMatrices bases_of(std::span<const std::size_t> generations) const;
  std::shared_ptr<GrowingTable> recent_table(std::size_t generation);
  [[nodiscard]] OwnedMatrices one_product(Backend& backend, const Claims& claims, const Matrices& exponents) const;
  [[nodiscard]] OwnedMatrices join_terms(Backend& backend, const Claims& claims, const OwnedMatrices& terms) const;

  GroupLaw law_;
  Layout layout_;
  unsigned max_exponent_bits_;
  Fetch fetch_;
  using Recent = std::pair<std::size_t, std::shared_ptr<GrowingTable>>;  // a generation and its table
  Cache<std::list<Recent>> recent_;                                      // the latest first
};

}  // namespace hashweave
