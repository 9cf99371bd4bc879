// What the schemes in a group of prime order share: an element for each symbol, one for each block, and the equation
// product of (symbol element ^ exponent) = product of (block element ^ exponent).
#pragma once

#include "groups/secret_scalars.hpp"
#include "schemes/equation.hpp"

namespace hashweave {

/// Holds a secret for each symbol, and makes their powers the public key.
class TrapdoorPublisher : public Publisher {
 protected:
  explicit TrapdoorPublisher(const Publishing& job);

  ManifestRecord& record_;
  const secret::ScalarField field_;
  const secret::Scalars symbol_secrets_;
};

class GroupVerifier : public Verifier {
 public:
  void validate(Device device, std::span<const std::size_t> generations) final;

 protected:
  /// A hash may be the identity, as that of a zero block is; a key may not.
  enum class BlockElements : std::uint8_t { kHashes, kKeys };

  /// The public values start with the blocks' elements, and have `more_bytes` after them. The symbols' elements are
  /// the public key or, in the seeded mode, the group's generators.
  GroupVerifier(const ManifestRecord& record, const Setting& setting, BlockElements kind, std::size_t more_bytes = 0);

  /// Gives the symbols' side one more base, after theirs.
  void add_symbol_base(const Natural& base) { symbol_elements_.push_back(base); }

  /// `symbol_exponents` has a row for each claim, and `block_exponents` one for each term.
  std::vector<bool> sides_agree(Device device, const Claims& claims, const Matrices& symbol_exponents,
                                const Matrices& block_exponents);

  /// In place, modulo the order.
  void negate(const Matrices& numbers) const;

  const Layout& layout_;
  const Group& group_;
  const CodingRing& ring_;

 private:
  void read_block_elements(std::size_t generation, const Matrices& elements) const;
  [[noreturn]] void refuse_block(std::size_t generation, std::size_t block, const char* why) const;
  void validate_blocks(Device device, std::span<const std::size_t> generations, std::vector<bool>& validated) const;
  std::shared_ptr<GrowingTable> symbol_table(Device device);

  GroupLaw law_;
  BlockElements kind_;
  ByteView block_elements_;
  BlockBases block_bases_;
  std::vector<Natural> symbol_elements_;  // none in the seeded mode
  Cache<std::vector<bool>> validated_;
  Cache<std::shared_ptr<GrowingTable>> symbol_table_;  // set once the public key is validated
};

}  // namespace hashweave
