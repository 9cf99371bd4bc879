#include "schemes/group_scheme.hpp"

#include "groups/generator_table.hpp"

#include "base/packing.hpp"
#include "groups/membership.hpp"
#include "hashweave/device/carry.hpp"
#include "hashweave/error.hpp"

namespace hashweave {
namespace {

constexpr std::size_t kElementsAtOnce = std::size_t{1} << 15;
constexpr const char* kOutside = "is not in the group";
constexpr const char* kIdentity = "is the identity, which would leave its place unchecked";

[[noreturn]] void refuse_symbol(std::size_t symbol, const char* why) {
  throw ManifestError("the manifest's generator " + std::to_string(symbol) + " " + why);
}

// What can be told without arithmetic. Encodings on the curve are even.
bool is_plausible(const GroupLaw& law, std::span<const Word> element) {
  return is_less(element, law.bound().words()) &&
         law.match([&](const Natural&) { return !is_zero(element); }, [&] { return element[0] % 2 == 0; });
}

}  // namespace

TrapdoorPublisher::TrapdoorPublisher(const Publishing& job)
    : record_(job.record),
      field_(job.setting.required_group()),
      symbol_secrets_(field_.draw(record_.layout.symbols, [&](std::span<std::uint8_t> stream) {
        const Group& group = job.setting.required_group();
        job.key.derive(crypto::frame({group.modulus().bytes(), group.order().bytes()}), stream);
      })) {
  field_.reveal_powers(symbol_secrets_, record_.public_key);
}

GroupVerifier::GroupVerifier(const ManifestRecord& record, const Setting& setting, BlockElements kind,
                             std::size_t more_bytes)
    : layout_(record.layout),
      group_(setting.required_group()),
      ring_(*setting.ring),
      law_(law_of(group_)),
      kind_(kind),
      block_elements_(record.public_values),
      block_bases_(law_, layout_, group_.order().bits(), std::bind_front(&GroupVerifier::read_block_elements, this)) {
  const bool seeded = record.generator_mode == GeneratorMode::kSeeded;
  if (seeded && !record.public_key.empty())
    throw ManifestError("the manifest brings its own generators, but those of kfm must come from the group's seed");
  require_entries(record.public_key, seeded ? 0 : layout_.symbols, law_.bytes(), "generators");
  require_entries(block_elements_, layout_.total_blocks() * law_.bytes() + more_bytes, 1,
                  kind == BlockElements::kHashes ? "hashes" : "values for its blocks");

  if (!seeded) {
    const OwnedMatrices key = unpacked(record.public_key, law_.bytes(), {1, 1, layout_.symbols});
    symbol_elements_ = to_naturals(key);
    for (std::size_t j = 0; j < key.columns; ++j) {
      if (!is_plausible(law_, key.element(0, 0, j))) refuse_symbol(j, kOutside);
      if (symbol_elements_[j] == law_.identity()) refuse_symbol(j, kIdentity);
    }
    check_distinct(key);
  }
  for (std::size_t generation = 0; generation < layout_.generations(); ++generation) {
    const OwnedMatrices elements = OwnedMatrices::on_host({layout_.blocks_in(generation), 1, 1}, law_.bits());
    read_block_elements(generation, elements);
    for (std::size_t block = 0; block < elements.count; ++block) {
      if (!is_plausible(law_, elements.row(block, 0))) refuse_block(generation, block, kOutside);
      if (kind == BlockElements::kKeys && Natural::from_words(elements.row(block, 0)) == law_.identity())
        refuse_block(generation, block, kIdentity);
    }
  }
}

void GroupVerifier::read_block_elements(std::size_t generation, const Matrices& elements) const {
  unpack(layout_.entries_of(generation, block_elements_, law_.bytes()), law_.bytes(), elements.data, elements.words);
}

void GroupVerifier::refuse_block(std::size_t generation, std::size_t block, const char* why) const {
  throw ManifestError(std::string("the manifest's ") + (kind_ == BlockElements::kHashes ? "hash" : "key") +
                      " of block " + std::to_string(block) + " of generation " + std::to_string(generation) + " " +
                      why);
}

std::shared_ptr<GrowingTable> GroupVerifier::symbol_table(Device device) {
  return symbol_table_.with([&](std::shared_ptr<GrowingTable>& table) {
    if (table) return table;
    if (symbol_elements_.empty()) return table = shared_generator_table(group_, layout_.used_symbols());
    const OwnedMatrices bases = to_matrices(symbol_elements_, {1, 1, symbol_elements_.size()}, law_.bits());
    if (const auto symbol = first_outside(group_, bases, device.backend())) refuse_symbol(*symbol, kOutside);
    return table = std::make_shared<GrowingTable>(law_, bases, group_.order().bits(), std::nullopt);
  });
}

// Seeded generators need no check, so they are not derived until a packet as long as their list has come.
void GroupVerifier::validate(Device device, std::span<const std::size_t> generations) {
  if (!symbol_elements_.empty()) symbol_table(device);
  validated_.with([&](std::vector<bool>& validated) { validate_blocks(device, generations, validated); });
}

// With minus an element in the manifest, honest packets would pass only for even exponents.
void GroupVerifier::validate_blocks(Device device, std::span<const std::size_t> generations,
                                    std::vector<bool>& validated) const {
  validated.resize(layout_.generations());
  std::map<std::size_t, std::vector<std::size_t>> by_blocks;
  for (const std::size_t generation : generations) {
    if (!validated[generation]) by_blocks[layout_.blocks_in(generation)].push_back(generation);
  }
  for (const auto& [blocks, alike] : by_blocks) {
    for_each_run(alike.size(), kElementsAtOnce / blocks, [&](std::size_t first, std::size_t count) {
      const auto run = std::span(alike).subspan(first, count);
      const OwnedMatrices elements = OwnedMatrices::on_host({count, 1, blocks}, law_.bits());
      for (std::size_t i = 0; i < count; ++i) read_block_elements(run[i], elements.matrices(i, 1));
      if (const auto at = first_outside(group_, elements, device.backend()))
        refuse_block(run[*at / blocks], *at % blocks, kOutside);
      for (const std::size_t generation : run) validated[generation] = true;
    });
  }
}

std::vector<bool> GroupVerifier::sides_agree(Device device, const Claims& claims, const Matrices& symbol_exponents,
                                             const Matrices& block_exponents) {
  const OwnedMatrices left = OwnedMatrices::on_host({1, claims.size(), 1}, law_.bits());
  const std::size_t bases = symbol_elements_.empty() ? layout_.used_symbols() : symbol_elements_.size();
  symbol_table(device)->evaluate(device.backend(), symbol_exponents.column_range(0, bases), left);
  const OwnedMatrices right = block_bases_.products(device.backend(), claims, block_exponents);
  std::vector<bool> verdicts(claims.size());
  for (std::size_t i = 0; i < verdicts.size(); ++i) verdicts[i] = std::ranges::equal(left.row(0, i), right.row(0, i));
  return verdicts;
}

void GroupVerifier::negate(const Matrices& numbers) const {
  const std::span<const Word> order = group_.order().words();
  for (std::size_t i = 0; i < numbers.rows * numbers.columns; ++i) {
    const std::span<Word> number = numbers.element(0, i / numbers.columns, i % numbers.columns);
    if (is_zero(number)) continue;
    device::CarryChain chain;
    for (std::size_t w = 0; w < order.size(); ++w) number[w] = chain.subtract(order[w], number[w]);
  }
}

}  // namespace hashweave
