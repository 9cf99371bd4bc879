#include "coding/spilling.hpp"

#include <utility>

namespace hashweave {

// A header may be stale or forged. That costs only the reading, since whoever adopts a file checks all that it holds.
std::map<std::size_t, std::size_t> SlotFile::adopt(const std::filesystem::path& path, std::size_t generations) {
  file_.open_named(path, 0600, true, path);
  slots_ = std::min<std::uint64_t>(divide_up(file_.size(), offset_of(1)), generations);
  std::map<std::size_t, std::size_t> lengths;
  for (std::size_t slot = 0; slot < slots_; ++slot) {
    SlotHeader header{};
    file_.read(offset_of(slot), bytes_of(std::span(&header, 1)));
    const bool plausible = header.generation < generations && header.words > 0 && header.words <= max_words_;
    if (plausible && slot_of_.try_emplace(header.generation, slot).second) {
      lengths[header.generation] = header.words;
    } else {
      free_slots_.push_back(slot);
    }
  }
  return lengths;
}

void SlotFile::read(std::size_t generation, std::size_t first, std::span<Word> words) const {
  file_.read(offset_of(slot_of_.at(generation)) + sizeof(SlotHeader) + first * sizeof(Word), bytes_of(words));
}

void SlotFile::write(std::size_t generation, std::size_t first, std::span<const Word> words) {
  if (!file_.is_open()) file_.open_unnamed(directory_);
  const auto [entry, is_new] = slot_of_.try_emplace(generation, free_slots_.empty() ? slots_ : free_slots_.back());
  if (is_new) free_slots_.empty() ? void(++slots_) : free_slots_.pop_back();
  const std::uint64_t start = offset_of(entry->second);
  SlotHeader header{generation, first + words.size()};
  file_.write(start + sizeof header + first * sizeof(Word),
              {reinterpret_cast<const std::uint8_t*>(words.data()), words.size_bytes()});
  file_.write(start, bytes_of(std::span(&header, 1)));
}

void SlotFile::erase(std::size_t generation) {
  const auto found = slot_of_.find(generation);
  if (found == slot_of_.end()) return;
  free_slots_.push_back(found->second);
  file_.forget(offset_of(found->second), offset_of(1));
  slot_of_.erase(found);
}

void SlotFile::close() {
  slot_of_.clear();
  file_.close();
}

void MemoryLedger::set(std::size_t generation, std::size_t bytes) {
  Account& account = accounts_[generation];
  by_age_.emplace(++clock_, generation);
  by_age_.erase(std::exchange(account.changed_at, clock_));
  total_ += bytes - std::exchange(account.bytes, bytes);
}

void MemoryLedger::erase(std::size_t generation) {
  const auto found = accounts_.find(generation);
  if (found == accounts_.end()) return;
  total_ -= found->second.bytes;
  by_age_.erase(found->second.changed_at);
  accounts_.erase(found);
}

}  // namespace hashweave
