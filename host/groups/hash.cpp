#include "hashweave/hash.hpp"

#include "arrays/array_access.hpp"
#include "base/packing.hpp"
#include "groups/generator_table.hpp"
#include "groups/membership.hpp"
#include "hashweave/error.hpp"

namespace hashweave {

struct HomomorphicHash::State {
  State(Group its_group, std::vector<Natural> its_generators, const HashOptions& its_options)
      : group(std::move(its_group)),
        generators(std::move(its_generators)),
        options(its_options),
        table(generator_table(group, generators, options.table_bytes)) {}

  Group group;
  std::vector<Natural> generators;
  HashOptions options;
  std::shared_ptr<GrowingTable> table;
};

namespace {

std::size_t checked_symbols(std::size_t symbols) {
  if (symbols < 1 || symbols > kMaxSymbols) {
    throw InputError("a hash takes from 1 to " + std::to_string(kMaxSymbols) + " symbols, not " +
                     std::to_string(symbols));
  }
  return symbols;
}

Device setup_device(const HashOptions& options) { return options.device ? *options.device : Device(); }

std::vector<Natural> checked_generators(const Group& group, std::vector<Natural> generators, Device device) {
  const auto refuse = [](std::size_t k, const char* why) { throw InputError("generator " + std::to_string(k) + why); };
  const Natural identity = law_of(group).identity();
  for (std::size_t k = 0; k < checked_symbols(generators.size()); ++k) {
    if (generators[k] == identity) refuse(k, " is the identity, which would leave its symbol unchecked");
    if (generators[k].bits() > group.modulus().bits()) refuse(k, " is not in the group");
  }
  const OwnedMatrices numbers = to_matrices(generators, {1, 1, generators.size()}, group.modulus().bits());
  if (const auto k = first_outside(group, numbers, device.backend())) refuse(*k, " is not in the group");
  return generators;
}

}  // namespace

HomomorphicHash::HomomorphicHash(const Group& group, std::size_t symbols, const HashOptions& options)
    : state_(
          std::make_shared<State>(group, group.generators(checked_symbols(symbols), setup_device(options)), options)) {}

HomomorphicHash::HomomorphicHash(const Group& group, std::vector<Natural> generators, const HashOptions& options)
    : state_(std::make_shared<State>(group, checked_generators(group, std::move(generators), setup_device(options)),
                                     options)) {}

void prepare(const Group& group, std::size_t symbols, Device device) {
  prepare_generator_tables(group, checked_symbols(symbols), device.backend());
}

const Group& HomomorphicHash::group() const { return state_->group; }

const std::vector<Natural>& HomomorphicHash::generators() const { return state_->generators; }

Array HomomorphicHash::operator()(const Array& blocks) const {
  if (blocks.ring().modulus() != group().order()) {
    throw InputError("the blocks have the modulus " + describe(blocks.ring()) + ", but the group's order is " +
                     describe(group().field(blocks.device())));
  }
  const std::size_t symbols = generators().size();
  if (blocks.shape().empty() || blocks.shape().back() != symbols) {
    throw InputError("a block has " + std::to_string(symbols) + " symbols, but the shape is " +
                     describe(blocks.shape()));
  }
  const Device device = state_->options.device.value_or(blocks.device());
  Array hashes =
      ArrayAccess::allocate(group().ambient_field(device), {blocks.shape().begin(), blocks.shape().end() - 1});
  if (const std::size_t rows = hashes.size(); rows > 0) {
    state_->table->evaluate(device.backend(),
                            ArrayAccess::view(ArrayAccess::operand(blocks.to(device)), {1, rows, symbols}),
                            ArrayAccess::view(hashes, {1, rows, 1}), state_->options.expected_blocks);
  }
  return hashes;
}

}  // namespace hashweave
