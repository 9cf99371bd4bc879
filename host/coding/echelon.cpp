#include "coding/echelon.hpp"

#include <numeric>

#include "base/packing.hpp"
#include "compute/substitution.hpp"

namespace hashweave {
namespace {

constexpr Word kZeroMark = ~Word{0};
constexpr Word kSolvedMark = kZeroMark - 1;
// The words start with the counts of all columns, of the free ones and of the solved ones.
constexpr std::size_t kCounts = 3;

// The numbers of `to` may be wider.
void pick_columns(const Matrices& from, std::span<const Word> columns, const Matrices& to) {
  std::ranges::fill(to.all_words(), 0);
  for (std::size_t row = 0; row < from.rows; ++row) {
    for (std::size_t i = 0; i < columns.size(); ++i)
      std::ranges::copy(from.element(0, row, columns[i]), to.at(0, row, i));
  }
}

}  // namespace

Echelon::Echelon(std::size_t columns, unsigned prime_bits)
    : free_(columns), storage_{Matrices::dense(nullptr, {1, 0, 0}, prime_bits), nullptr} {
  std::ranges::iota(free_, 0);
  places_ = free_;
}

Echelon::Role Echelon::role(std::size_t column) const {
  if (places_[column] == kZeroMark) return Role::kZero;
  return places_[column] == kSolvedMark ? Role::kSolved : Role::kFree;
}

// The last free column takes its place.
void Echelon::retire(std::size_t column, Role role) {
  const std::size_t place = places_[column];
  const std::size_t last = free_.size() - 1;
  for (std::size_t row = 0; place != last && row < solved_.size(); ++row)
    std::ranges::copy(storage_.element(0, row, last), storage_.at(0, row, place));
  free_[place] = free_[last];
  places_[free_[place]] = place;
  places_[column] = role == Role::kZero ? kZeroMark : kSolvedMark;
  free_.pop_back();
}

void Echelon::add_unit(std::size_t column) { retire(column, Role::kZero); }

OwnedMatrices Echelon::reduced(Backend& backend, const Natural& prime, const Matrices& rows) const {
  OwnedMatrices result = OwnedMatrices::on_host({1, rows.rows, free_.size()}, prime.bits());
  pick_columns(rows, free_, result);
  if (solved_.empty()) return result;
  const OwnedMatrices weights = OwnedMatrices::on_host({1, rows.rows, solved_.size()}, rows.words * kWordBits);
  pick_columns(rows, solved_, weights);
  backend.product(prime, tightened(weights), table(), result, true);
  return result;
}

std::vector<bool> Echelon::add(Backend& backend, const Natural& prime, const Matrices& rows) {
  std::vector<std::int32_t> pivots(rows.rows, kNoPivot);
  if (!free_.empty()) {
    const OwnedMatrices tableau = reduced(backend, prime, rows);
    backend.eliminate(prime, tableau, pivots, {});
    merge(backend, prime, tableau, pivots);
  }
  std::vector<bool> independent(rows.rows);
  std::ranges::transform(pivots, independent.begin(), std::not_fn(lacks_pivot));
  return independent;
}

// Row i of `rows` gives the free unknown at position pivots[i] in terms of those that are nobody's pivot.
void Echelon::merge(Backend& backend, const Natural& prime, const Matrices& rows,
                    std::span<const std::int32_t> pivots) {
  const std::size_t held = solved_.size();
  const std::size_t fresh = pivots.size() - std::ranges::count(pivots, kNoPivot);
  if (held > 0 && fresh < free_.size()) substitute(backend, prime, rows, pivots, table());
  if (held + fresh > storage_.rows) {
    const std::size_t capacity = std::max(held + fresh, std::min(2 * held, held + free_.size()));
    const OwnedMatrices larger = OwnedMatrices::on_host({1, capacity, free_.size()}, storage_.bits);
    copy_numbers(table(), larger);
    storage_ = larger;
  }
  for (std::size_t i = 0; i < pivots.size(); ++i) {
    if (lacks_pivot(pivots[i])) continue;
    std::ranges::copy(rows.row(0, i), storage_.at(0, solved_.size()));
    solved_.push_back(free_[pivots[i]]);
  }
  for (const Word column : std::span(solved_).subspan(held)) retire(column, Role::kSolved);
}

void Echelon::absorb(Backend& backend, const Natural& prime, const Echelon& extension) {
  std::vector<Word> zeros;
  for (std::size_t place = 0; place < free_.size(); ++place) {
    if (extension.role(place) == Role::kZero) zeros.push_back(free_[place]);
  }
  const OwnedMatrices rows = OwnedMatrices::zeros({1, extension.solved_.size(), free_.size()}, storage_.bits);
  for (std::size_t row = 0; row < rows.rows; ++row) {
    for (std::size_t i = 0; i < extension.free_.size(); ++i)
      std::ranges::copy(extension.storage_.element(0, row, i), rows.at(0, row, extension.free_[i]));
  }
  merge(backend, prime, rows, std::vector<std::int32_t>(std::from_range, extension.solved_));
  for (const Word column : zeros) add_unit(column);
}

std::size_t Echelon::bytes() const {
  return storage_.bytes() + (free_.capacity() + solved_.capacity() + places_.size()) * sizeof(Word);
}

std::size_t Echelon::max_words(std::size_t columns, unsigned prime_bits) {
  return kCounts + columns + columns * columns / 4 * words_for(prime_bits);
}

std::vector<Word> Echelon::to_words() const {
  std::vector<Word> words{static_cast<Word>(places_.size()), static_cast<Word>(free_.size()),
                          static_cast<Word>(solved_.size())};
  words.append_range(free_);
  words.append_range(solved_);
  for (std::size_t row = 0; row < solved_.size(); ++row) words.append_range(table().row(0, row));
  return words;
}

Echelon Echelon::from_words(std::span<const Word> words, unsigned prime_bits) {
  const std::size_t columns = words[0], free = words[1], solved = words[2];
  Echelon echelon(columns, prime_bits);
  echelon.free_.assign_range(words.subspan(kCounts, free));
  echelon.solved_.assign_range(words.subspan(kCounts + free, solved));
  std::ranges::fill(echelon.places_, kZeroMark);
  for (std::size_t place = 0; place < free; ++place) echelon.places_[echelon.free_[place]] = place;
  for (const Word column : echelon.solved_) echelon.places_[column] = kSolvedMark;
  echelon.storage_ = OwnedMatrices::on_host({1, solved, free}, prime_bits);
  std::ranges::copy(words.subspan(kCounts + free + solved), echelon.storage_.data);
  return echelon;
}

}  // namespace hashweave
