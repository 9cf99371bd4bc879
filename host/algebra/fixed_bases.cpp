#include "algebra/fixed_bases.hpp"

#include "algebra/packing.hpp"
#include "hashweave/error.hpp"

namespace hashweave {

FixedBases::FixedBases(Group group, std::span<const Natural> generators, std::optional<std::size_t> table_bytes)
    : group_(std::move(group)),
      generators_(to_matrices(generators, {1, 1, generators.size()}, group_.modulus().bits())),
      table_bytes_(table_bytes) {
  const auto less = [](std::span<const Word> a, std::span<const Word> b) { return is_less(a, b); };
  std::map<std::span<const Word>, std::size_t, decltype(less)> seen;
  for (std::size_t k = 0; k < generators.size(); ++k) {
    const auto [earlier, is_new] = seen.emplace(generators_.element(0, 0, k), k);
    if (!is_new)
      throw InputError("generators " + std::to_string(earlier->second) + " and " + std::to_string(k) + " are equal");
  }
}

std::shared_ptr<FixedBases> FixedBases::shared(const Group& group, std::size_t symbols, Device device) {
  struct Registry {
    std::mutex mutex;
    std::vector<std::weak_ptr<FixedBases>> in_use;
    std::shared_ptr<FixedBases> latest;
  };
  static Registry& registry = *new Registry;  // never destroyed: a table's device may be gone by then
  const std::scoped_lock lock(registry.mutex);
  std::erase_if(registry.in_use, [](const auto& entry) { return entry.expired(); });
  for (const auto& entry : registry.in_use) {
    const std::shared_ptr<FixedBases> bases = entry.lock();
    if (bases && bases->group_ == group && bases->generators_.columns == symbols) return registry.latest = bases;
  }
  registry.latest = std::make_shared<FixedBases>(group, group.generators(symbols, device), std::nullopt);
  registry.in_use.push_back(registry.latest);
  return registry.latest;
}

std::shared_ptr<const PowerTable> FixedBases::table_for(Backend& backend, std::size_t rows, std::size_t expected_rows) {
  const std::scoped_lock lock(mutex_);
  Use& use = uses_[&backend];
  use.rows_so_far += rows;
  use.work.rows = std::max({use.work.rows, use.rows_so_far, expected_rows});
  // Each wider table costs about twice the last, so all those thrown away cost no more than the one kept.
  if (!use.table || use.table->outgrown_by(use.work)) {
    use.table.reset();
    use.work.exponent_bits = group_.order().bits();
    use.work.max_bytes = table_bytes_ ? *table_bytes_ : backend.default_table_bytes();
    use.table = backend.tabulate(group_.modulus(), generators_, use.work);
  }
  return use.table;
}

void FixedBases::evaluate(Backend& backend, const Matrices& exponents, const Matrices& out, std::size_t expected_rows) {
  if (const auto table = table_for(backend, exponents.rows, expected_rows)) return table->evaluate(exponents, out);
  backend.multi_power(group_.modulus(), generators_, exponents, out);
}

}  // namespace hashweave
