#include "coding/spill_store.hpp"

#include <ranges>
#include <utility>

namespace hashweave {

// A header may be stale or forged. That costs only the reading, since whoever adopts a file checks all that it holds.
void SpillStore::adopt(const std::filesystem::path& path, std::size_t generations) {
  file_.open_named(path, 0600, true, path);
  slots_ = std::min<std::uint64_t>(divide_up(file_.size(), offset_of(1)), generations);
  for (std::size_t slot = 0; slot < slots_; ++slot) {
    SlotHeader header{};
    file_.read(offset_of(slot), bytes_of(std::span(&header, 1)));
    const bool plausible = header.generation < generations && header.words > 0 && header.words <= max_words_;
    if (!plausible || !lists_.try_emplace(header.generation, List{slot, header.words, {}}).second)
      free_slots_.push_back(slot);
  }
}

std::vector<std::size_t> SpillStore::generations() const {
  const auto keys = std::views::keys(lists_);
  return {keys.begin(), keys.end()};
}

std::size_t SpillStore::size(std::size_t generation) const {
  const auto found = lists_.find(generation);
  return found == lists_.end() ? 0 : found->second.in_file + found->second.rest.size();
}

OwnedMatrices SpillStore::read(std::size_t generation, std::size_t first, std::size_t end) const {
  const Extent extent{1, 1, end - first};
  if (first == end) return {Matrices::dense(nullptr, extent, kWordBits), nullptr};
  const List& list = lists_.at(generation);
  if (!list.slot || first >= list.in_file)
    return {Matrices::dense(&list.rest[first - list.in_file], extent, kWordBits), nullptr};
  OwnedMatrices words = OwnedMatrices::on_host(extent, kWordBits);
  const std::size_t from_file = std::min(end, list.in_file) - first;
  file_.read(offset_of(*list.slot) + sizeof(SlotHeader) + first * sizeof(Word),
             bytes_of(words.all_words().first(from_file)));
  std::copy_n(list.rest.begin(), extent.columns - from_file, words.data + from_file);
  return words;
}

void SpillStore::replace(std::size_t generation, std::size_t kept, std::span<const std::span<const Word>> pieces) {
  List& list = lists_[generation];
  in_memory_.emplace(++clock_, generation);
  in_memory_.erase(std::exchange(list.changed_at, clock_));
  const std::size_t in_file = std::min(list.in_file, kept);
  std::size_t wanted = kept - in_file;
  for (const std::span<const Word> piece : pieces) wanted += piece.size();
  if (const std::size_t room = list.rest.capacity(); room < wanted) {
    list.rest.reserve(std::max(wanted, std::min(2 * room, max_words_ - in_file)));
    words_in_memory_ += list.rest.capacity() - room;
  }
  list.in_file = in_file;
  list.rest.resize(kept - in_file);
  for (const std::span<const Word> piece : pieces) list.rest.insert(list.rest.end(), piece.begin(), piece.end());
}

void SpillStore::erase(std::size_t generation) {
  const auto found = lists_.find(generation);
  if (found == lists_.end()) return;
  if (const std::optional<std::size_t> slot = found->second.slot) {
    free_slots_.push_back(*slot);
    file_.forget(offset_of(*slot), offset_of(1));
  }
  words_in_memory_ -= found->second.rest.capacity();
  in_memory_.erase(found->second.changed_at);
  lists_.erase(found);
}

void SpillStore::write_out(std::size_t generation, List& list) {
  if (!file_.is_open()) file_.open_unnamed(directory_);
  if (!list.slot) {
    list.slot = free_slots_.empty() ? slots_++ : free_slots_.back();
    if (!free_slots_.empty()) free_slots_.pop_back();
  }
  SlotHeader header{generation, list.in_file + list.rest.size()};
  file_.write(offset_of(*list.slot) + sizeof header + list.in_file * sizeof(Word), bytes_of(std::span(list.rest)));
  file_.write(offset_of(*list.slot), bytes_of(std::span(&header, 1)));
  list.in_file = header.words;
  words_in_memory_ -= list.rest.capacity();
  list.rest = std::vector<Word>();
  in_memory_.erase(list.changed_at);
}

void SpillStore::spill(std::size_t memory_bytes) {
  while (words_in_memory_ * sizeof(Word) > memory_bytes) {
    const std::size_t generation = in_memory_.begin()->second;
    write_out(generation, lists_.at(generation));
  }
}

void SpillStore::close() {
  lists_.clear();
  in_memory_.clear();
  words_in_memory_ = 0;
  file_.close();
}

}  // namespace hashweave
