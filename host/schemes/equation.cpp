#include "schemes/equation.hpp"

#include "base/packing.hpp"
#include "base/size_classes.hpp"

namespace hashweave {
namespace {

// Packets that come a few at a time, and the halves of a failed batch, return to the same generations.
constexpr std::size_t kRecentGenerations = 4;
constexpr std::size_t kRecentTableBytes = std::size_t{16} << 20;

constexpr std::size_t kMaxBasesInARow = 8192;

// The first term of each claim, and then the count of terms.
std::vector<std::size_t> term_starts(const Claims& claims) {
  std::vector<std::size_t> starts(claims.size() + 1);
  for (std::size_t term = 0; term < claims.terms.size(); ++term) starts[claims.terms[term].claim + 1] = term + 1;
  return starts;
}

OwnedMatrices ones(Extent extent) {
  OwnedMatrices result = OwnedMatrices::on_host(extent, 1);
  std::ranges::fill(result.all_words(), 1);
  return result;
}

}  // namespace

OwnedMatrices sum_of_terms(Device device, const CodingRing& ring, const Claims& claims, const Matrices& rows) {
  if (rows.rows == claims.size()) return {rows, nullptr};
  // The bound on a term allows for as many packets as the whole claim can have.
  OwnedMatrices sums = OwnedMatrices::on_host({1, claims.size(), rows.columns}, rows.bits);
  const std::vector<std::size_t> starts = term_starts(claims);
  for (std::size_t claim = 0; claim < claims.size(); ++claim) {
    const std::size_t count = starts[claim + 1] - starts[claim];
    if (count == 1) {
      std::ranges::copy(rows.row(0, starts[claim]), sums.at(0, claim));
    } else {
      ring.product(device, ones({1, 1, count}), rows.row_range(starts[claim], count), sums.row_range(claim, 1));
    }
  }
  return sums;
}

OwnedMatrices BlockBases::bases_of(std::span<const std::size_t> generations) const {
  OwnedMatrices bases =
      OwnedMatrices::on_host({generations.size(), 1, layout_.blocks_in(generations.front())}, law_.bits());
  parallel_for(generations.size(), bases.matrix_pitch * 10,
               [&](std::size_t i) { fetch_(generations[i], bases.matrices(i, 1)); });
  return bases;
}

std::shared_ptr<GrowingTable> BlockBases::recent_table(std::size_t generation) {
  return recent_.with([&](std::list<Recent>& recent) {
    const auto found = std::ranges::find(recent, generation, &Recent::first);
    if (found != recent.end()) {
      recent.splice(recent.begin(), recent, found);
    } else {
      recent.emplace_front(generation, std::make_shared<GrowingTable>(law_, bases_of({&generation, 1}),
                                                                      max_exponent_bits_, kRecentTableBytes));
      if (recent.size() > kRecentGenerations) recent.pop_back();
    }
    return recent.front().second;
  });
}

OwnedMatrices BlockBases::products(Backend& backend, const Claims& claims, const Matrices& exponents) {
  auto terms_of = group_by(claims.terms.size(), [&](std::size_t term) { return claims.terms[term].generation; });
  const bool few = terms_of.size() <= kRecentGenerations / 2;
  if (claims.size() == 1 && !few) return one_product(backend, claims, exponents);
  // Generations with equally many blocks and terms go to the backend as one stack.
  std::map<std::array<std::size_t, 3>, std::vector<std::size_t>> stacks;
  for (const auto& [generation, terms] : terms_of)
    stacks[{terms.size(), layout_.blocks_in(generation), few ? generation : 0}].push_back(generation);

  const OwnedMatrices by_term = OwnedMatrices::on_host({1, claims.terms.size(), 1}, law_.bits());
  for (const auto& [shape, generations] : stacks) {
    std::vector<std::size_t> terms;
    for (const std::size_t generation : generations) std::ranges::copy(terms_of[generation], std::back_inserter(terms));
    const OwnedMatrices own = OwnedMatrices::on_host({generations.size(), shape[0], shape[1]}, exponents.bits);
    for (std::size_t i = 0; i < terms.size(); ++i) std::copy_n(exponents.at(0, terms[i]), own.row_pitch, own.at(0, i));
    const OwnedMatrices powers = OwnedMatrices::on_host({own.count, own.rows, 1}, law_.bits());
    if (few) {
      recent_table(generations.front())->evaluate(backend, tightened(own), powers);
    } else {
      backend.multi_power(law_, bases_of(generations), tightened(own), powers);
    }
    for (std::size_t i = 0; i < terms.size(); ++i) std::ranges::copy(powers.row(0, i), by_term.at(0, terms[i]));
  }
  return join_terms(backend, claims, by_term);
}

// Many generations' bases stand in each row, and so share the squarings of Horner's rule.
OwnedMatrices BlockBases::one_product(Backend& backend, const Claims& claims, const Matrices& exponents) const {
  const std::size_t terms = claims.terms.size();
  const std::size_t rows = divide_up(terms, std::max<std::size_t>(kMaxBasesInARow / exponents.columns, 1));
  const Extent extent{rows, 1, divide_up(terms, rows) * exponents.columns};
  const OwnedMatrices bases = OwnedMatrices::zeros(extent, law_.bits());
  const OwnedMatrices padded = OwnedMatrices::zeros(extent, exponents.bits);
  std::ranges::copy(exponents.all_words(), padded.data);
  // A place that no block fills has the exponent 0, and must hold an element.
  if (law_.identity() == 1) {
    for (std::size_t i = 0; i < bases.elements(); ++i) *bases.at(0, 0, i) = 1;
  }
  parallel_for(terms, exponents.columns * bases.words * 10, [&](std::size_t term) {
    const std::size_t generation = claims.terms[term].generation;
    fetch_(generation, Matrices::dense(bases.at(0, 0, term * exponents.columns), {1, 1, layout_.blocks_in(generation)},
                                       bases.bits));
  });
  OwnedMatrices powers = OwnedMatrices::on_host({rows, 1, 1}, law_.bits());
  backend.multi_power(law_, bases, tightened(padded), powers);
  if (rows == 1) return powers;
  OwnedMatrices product = OwnedMatrices::on_host({}, law_.bits());
  backend.multi_power(law_, Matrices::dense(powers.data, {1, 1, rows}, powers.bits), ones({1, 1, rows}), product);
  return product;
}

OwnedMatrices BlockBases::join_terms(Backend& backend, const Claims& claims, const OwnedMatrices& terms) const {
  if (terms.rows == claims.size()) return terms;
  OwnedMatrices joined = OwnedMatrices::on_host({1, claims.size(), 1}, law_.bits());
  const std::vector<std::size_t> starts = term_starts(claims);
  for (const auto& [count, alike] : group_by(claims.size(), [&](std::size_t i) { return starts[i + 1] - starts[i]; })) {
    const OwnedMatrices factors = OwnedMatrices::on_host({alike.size(), 1, count}, law_.bits());
    for (std::size_t i = 0; i < alike.size(); ++i)
      std::copy_n(terms.at(0, starts[alike[i]]), factors.matrix_pitch, factors.at(i));
    const OwnedMatrices products = count == 1 ? factors : OwnedMatrices::on_host({alike.size(), 1, 1}, law_.bits());
    if (count > 1) backend.multi_power(law_, factors, ones(factors), products);
    for (std::size_t i = 0; i < alike.size(); ++i) std::ranges::copy(products.row(i, 0), joined.at(0, alike[i]));
  }
  return joined;
}

}  // namespace hashweave
