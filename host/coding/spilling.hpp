// What a receiver needs to keep some of its generations in a file.
#pragma once

#include <map>

#include "base/matrices.hpp"
#include "base/scratch_file.hpp"

namespace hashweave {

/// A file with a list of words for each of some generations. docs/formats.md specifies it, for resuming.
class SlotFile {
 public:
  /// No list will have over `max_words`. A file with no name is made in the directory when one is first needed.
  SlotFile(std::size_t max_words, std::filesystem::path directory)
      : max_words_(max_words), directory_(std::move(directory)) {}

  /// Uses this file instead. Returns the length of each list that it holds for a generation below the limit.
  std::map<std::size_t, std::size_t> adopt(const std::filesystem::path& path, std::size_t generations);

  void read(std::size_t generation, std::size_t first, std::span<Word> words) const;
  /// The list then ends with these words.
  void write(std::size_t generation, std::size_t first, std::span<const Word> words);
  void erase(std::size_t generation);
  void close();

 private:
  struct SlotHeader {
    std::uint64_t generation, words;
  };

  [[nodiscard]] std::uint64_t offset_of(std::size_t slot) const {
    return slot * (sizeof(SlotHeader) + max_words_ * sizeof(Word));
  }

  std::size_t max_words_;
  std::filesystem::path directory_;
  ScratchFile file_;
  std::map<std::size_t, std::size_t> slot_of_;
  std::vector<std::size_t> free_slots_;
  std::size_t slots_ = 0;
};

/// Counts the memory that each generation takes, and knows which has been unchanged for longest.
class MemoryLedger {
 public:
  /// Also makes the generation the newest.
  void set(std::size_t generation, std::size_t bytes);
  void erase(std::size_t generation);

  [[nodiscard]] std::size_t total() const { return total_; }
  /// Requires that the total is not zero.
  [[nodiscard]] std::size_t oldest() const { return by_age_.begin()->second; }

 private:
  struct Account {
    std::uint64_t changed_at = 0;
    std::size_t bytes = 0;
  };

  std::map<std::size_t, Account> accounts_;
  std::map<std::uint64_t, std::size_t> by_age_;
  std::uint64_t clock_ = 0;
  std::size_t total_ = 0;
};

}  // namespace hashweave
