#pragma once

#include <map>

#include "base/locks.hpp"
#include "compute/backend.hpp"

namespace hashweave {

/// Products of powers of fixed bases. Each backend gets a table at first use, and a wider one as work adds up.
class GrowingTable {
 public:
  /// With so few bases, most of the work is the squaring for each bit of the exponents. Taking each word as the
  /// exponent of a further base leaves 31 squarings, and repays making those bases after a few rows for each.
  static constexpr std::size_t kMaxBasesByWords = 48;

  /// `bases` is one row in host memory. `table_bytes` is as in HashOptions.
  GrowingTable(GroupLaw law, OwnedMatrices bases, unsigned exponent_bits, std::optional<std::size_t> table_bytes)
      : law_(std::move(law)), bases_(std::move(bases)), exponent_bits_(exponent_bits), table_bytes_(table_bytes) {}

  /// out[0][r][0] = the product over k of bases[k] ^ exponents[0][r][k]. Rows may be shorter than the list of bases.
  /// The table is sized for `expected_rows` over its life, or for all rows so far if those are more.
  void evaluate(Backend& backend, const Matrices& exponents, const Matrices& out, std::size_t expected_rows = 0);

 private:
  struct Use {
    TableWork work{};
    std::size_t rows_so_far = 0;
    std::size_t bits_so_far = 0;  // of one exponent from each row
    bool by_words = false;        // the table's bases are those of word_bases()
    std::shared_ptr<const PowerTable> table;
  };

  void prepare(Use& use, Backend& backend, const Matrices& exponents, std::size_t expected_rows) const;
  /// Each base to the power 2^(32 i), for each word i of an exponent.
  [[nodiscard]] OwnedMatrices word_bases(Backend& backend) const;

  GroupLaw law_;
  OwnedMatrices bases_;
  unsigned exponent_bits_;
  std::optional<std::size_t> table_bytes_;
  Cache<std::map<Backend*, Use>> uses_;
};

}  // namespace hashweave
