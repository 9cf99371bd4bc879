#include "groups/generator_table.hpp"

#include "base/locks.hpp"
#include "base/packing.hpp"
#include "groups/membership.hpp"
#include "hashweave/error.hpp"
#include "hashweave/hash.hpp"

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

std::shared_ptr<GrowingTable> shared_generator_table(const Group& group, std::size_t symbols, Device device) {
  struct Entry {
    Group group;
    std::size_t symbols;
    std::weak_ptr<GrowingTable> table;
  };
  struct Registry {
    std::vector<Entry> in_use;
    std::shared_ptr<GrowingTable> latest;
  };
  Cache<Registry>& registry = [] -> auto& {
    const ForkFence fence;
    static auto& instance = *new Cache<Registry>;  // never destroyed: a table's device may be gone by then
    return instance;
  }();
  // Small files have blocks of every length up to the default, and share tables rather than each deriving its own.
  const bool shares = symbols > GrowingTable::kMaxBasesByWords && symbols < kDefaultSymbols;
  return registry.with([&](Registry& tables) {
    std::erase_if(tables.in_use, [](const Entry& entry) { return entry.table.expired(); });
    for (const Entry& entry : tables.in_use) {
      const std::shared_ptr<GrowingTable> table = entry.table.lock();
      const bool serves = entry.symbols >= symbols && entry.symbols <= (shares ? kDefaultSymbols : symbols);
      if (table && serves && entry.group == group) return tables.latest = table;
    }
    const std::size_t length = shares ? std::bit_ceil(symbols) : symbols;
    tables.latest = generator_table(group, group.generators(length, device), std::nullopt);
    tables.in_use.push_back({group, length, tables.latest});
    return tables.latest;
  });
}

}  // namespace hashweave
