#pragma once

#include "coding/echelon.hpp"
#include "coding/spilling.hpp"

namespace hashweave {

/// The echelon forms of unfinished generations, in memory or in a file. Each can be built again from the generation's
/// packets, so one that is taken out and never put back costs only time.
class EchelonStore {
 public:
  EchelonStore(std::size_t blocks, unsigned prime_bits, const std::filesystem::path& directory)
      : prime_bits_(prime_bits), file_(Echelon::max_words(blocks, prime_bits), directory) {}

  std::optional<Echelon> take(std::size_t generation);
  void put(std::size_t generation, Echelon echelon);
  void erase(std::size_t generation);

  [[nodiscard]] std::size_t bytes_in_memory() const { return ledger_.total(); }
  /// Writes out the forms that have rested longest, until the others fit.
  void spill(std::size_t memory_bytes);
  void close();

 private:
  unsigned prime_bits_;
  SlotFile file_;
  MemoryLedger ledger_;
  std::map<std::size_t, Echelon> in_memory_;
  std::map<std::size_t, std::size_t> words_in_file_;
};

}  // namespace hashweave
