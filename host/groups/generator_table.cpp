#include "groups/generator_table.hpp"

#include <set>

#include "base/locks.hpp"
#include "base/packing.hpp"
#include "groups/membership.hpp"
#include "hashweave/error.hpp"

namespace hashweave {

void check_distinct(const Matrices& generators) {
  const auto less = [](std::span<const Word> a, std::span<const Word> b) { return is_less(a, b); };
  std::map<std::span<const Word>, std::size_t, decltype(less)> seen;
  for (std::size_t k = 0; k < generators.columns; ++k) {
    const auto [earlier, is_new] = seen.emplace(generators.element(0, 0, k), k);
    if (!is_new)
      throw InputError("generators " + std::to_string(earlier->second) + " and " + std::to_string(k) + " are equal");
  }
}

std::shared_ptr<GrowingTable> generator_table(const Group& group, std::span<const Natural> generators,
                                              std::optional<std::size_t> table_bytes) {
  const OwnedMatrices numbers = to_matrices(generators, {1, 1, generators.size()}, group.modulus().bits());
  check_distinct(numbers);
  return std::make_shared<GrowingTable>(law_of(group), numbers, group.order().bits(), table_bytes);
}

namespace {

// About 64 MB of blocks at the default length. On a CPU that is enough for the table to fill the memory allowed for it.
constexpr std::size_t kPreparedRows = 4096;

/// A group's own generators, derived as far as anyone has needed them, and their tables.
class OwnGenerators {
 public:
  explicit OwnGenerators(Group group) : group_(std::move(group)) {}

  [[nodiscard]] const Group& group() const { return group_; }
  /// Short rows have a table of their own, which goes by words.
  GrowingTable& table_for(std::size_t symbols) { return symbols <= GrowingTable::kMaxBasesByWords ? short_ : long_; }

 private:
  OwnedMatrices first(Backend& backend, std::size_t count) {
    return derived_.with([&](OwnedMatrices& derived) {
      const std::size_t known = derived.data == nullptr ? 0 : derived.columns;
      if (known >= count) return derived;
      const OwnedMatrices more = OwnedMatrices::on_host({1, 1, count}, group_.modulus().bits());
      std::copy_n(derived.data, known * derived.words, more.data);
      write_generators(group_, known, more.column_range(known, count - known), backend);
      return derived = more;
    });
  }

  GrowingTable make_table() {
    return {law_of(group_), std::bind_front(&OwnGenerators::first, this), group_.order().bits(), std::nullopt};
  }

  Group group_;
  Cache<OwnedMatrices> derived_;
  GrowingTable short_ = make_table(), long_ = make_table();
};

std::shared_ptr<OwnGenerators> own_generators(const Group& group, bool keep) {
  struct Registry {
    std::vector<std::weak_ptr<OwnGenerators>> in_use;
    std::set<std::shared_ptr<OwnGenerators>> kept;
    std::shared_ptr<OwnGenerators> latest;
  };
  Cache<Registry>& registry = [] -> auto& {
    const ForkFence fence;
    static auto& instance = *new Cache<Registry>;  // never destroyed: a table's device may be gone by then
    return instance;
  }();
  return registry.with([&](Registry& groups) {
    std::erase_if(groups.in_use, std::mem_fn(&std::weak_ptr<OwnGenerators>::expired));
    std::shared_ptr<OwnGenerators> found;
    for (const auto& entry : groups.in_use) {
      if (auto own = entry.lock(); own && own->group() == group) found = std::move(own);
    }
    if (!found) groups.in_use.push_back(found = std::make_shared<OwnGenerators>(group));
    if (keep) groups.kept.insert(found);
    return groups.latest = found;
  });
}

}  // namespace

std::shared_ptr<GrowingTable> shared_generator_table(const Group& group, std::size_t symbols) {
  const std::shared_ptr<OwnGenerators> own = own_generators(group, false);
  return {own, &own->table_for(symbols)};
}

void prepare_generator_tables(const Group& group, std::size_t symbols, Backend& backend) {
  const std::shared_ptr<OwnGenerators> own = own_generators(group, true);
  const std::size_t few = std::min(symbols, GrowingTable::kMaxBasesByWords);
  own->table_for(symbols).prepare(backend, symbols, kPreparedRows);
  // Rows that are short by chance, and not by design, need only a small table.
  if (few < symbols) own->table_for(few).prepare(backend, few, kPreparedRows / 16);
}

}  // namespace hashweave
