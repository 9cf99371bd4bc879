#pragma once

#include <map>
#include <optional>

#include "base/matrices.hpp"
#include "base/scratch_file.hpp"

namespace hashweave {

/// A list of words for each generation. The start of a list may be in a file, and the rest is in memory.
class SpillStore {
 public:
  /// No list will have over `max_words`. A file with no name is made in the directory when one is first needed.
  SpillStore(std::size_t max_words, std::filesystem::path directory)
      : max_words_(max_words), directory_(std::move(directory)) {}

  /// Uses this file instead, and takes up the lists that it holds for generations below the limit.
  void adopt(const std::filesystem::path& path, std::size_t generations);

  [[nodiscard]] std::vector<std::size_t> generations() const;
  [[nodiscard]] std::size_t size(std::size_t generation) const;
  /// One row of words, from `first` to `end`. It is valid until the list is changed or spilled.
  [[nodiscard]] OwnedMatrices read(std::size_t generation, std::size_t first, std::size_t end) const;

  /// Puts the pieces after the first `kept` words. It touches only memory, and if it fails the list is as it was.
  void replace(std::size_t generation, std::size_t kept, std::span<const std::span<const Word>> pieces);
  void erase(std::size_t generation);

  /// Writes out the lists that have rested longest, until the others fit. If it fails, nothing is lost.
  void spill(std::size_t memory_bytes);
  /// Drops all that is in memory, and lets go of the file.
  void close();

 private:
  struct List {
    std::optional<std::size_t> slot;
    std::size_t in_file = 0;
    std::vector<Word> rest;
    std::uint64_t changed_at = 0;  // its key in `in_memory_`, if it is there
  };
  struct SlotHeader {
    std::uint64_t generation, words;
  };

  [[nodiscard]] std::uint64_t offset_of(std::size_t slot) const {
    return slot * (sizeof(SlotHeader) + max_words_ * sizeof(Word));
  }
  void write_out(std::size_t generation, List& list);

  std::size_t max_words_;
  std::filesystem::path directory_;
  ScratchFile file_;
  std::map<std::size_t, List> lists_;
  std::map<std::uint64_t, std::size_t> in_memory_;  // the generations that have a rest, the longest unchanged first
  std::vector<std::size_t> free_slots_;
  std::size_t slots_ = 0;
  std::size_t words_in_memory_ = 0;
  std::uint64_t clock_ = 0;
};

}  // namespace hashweave
