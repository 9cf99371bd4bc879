#include "coding/echelon_store.hpp"

namespace hashweave {

std::optional<Echelon> EchelonStore::take(std::size_t generation) {
  if (const auto node = in_memory_.extract(generation)) {
    ledger_.erase(generation);
    return std::move(node.mapped());
  }
  const auto node = words_in_file_.extract(generation);
  if (!node) return std::nullopt;
  std::vector<Word> words(node.mapped());
  file_.read(generation, 0, words);
  return Echelon::from_words(words, prime_bits_);
}

void EchelonStore::put(std::size_t generation, Echelon echelon) {
  ledger_.set(generation, in_memory_.insert_or_assign(generation, std::move(echelon)).first->second.bytes());
}

void EchelonStore::erase(std::size_t generation) {
  file_.erase(generation);
  ledger_.erase(generation);
  in_memory_.erase(generation);
  words_in_file_.erase(generation);
}

void EchelonStore::spill(std::size_t memory_bytes) {
  while (ledger_.total() > memory_bytes) {
    const std::size_t generation = ledger_.oldest();
    const std::vector<Word> words = in_memory_.at(generation).to_words();
    file_.write(generation, 0, words);
    words_in_file_[generation] = words.size();
    ledger_.erase(generation);
    in_memory_.erase(generation);
  }
}

void EchelonStore::close() {
  in_memory_.clear();
  words_in_file_.clear();
  ledger_ = {};
  file_.close();
}

}  // namespace hashweave
