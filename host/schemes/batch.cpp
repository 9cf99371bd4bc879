#include "schemes/batch.hpp"

#include "base/packing.hpp"

namespace hashweave {
namespace {

// Where both halves have failed twice running, bad packets are dense and halving finds them no sooner. Large sets go on
// halving, which adds under an eighth to checking each singly and saves nearly all of it when a few percent are bad.
constexpr std::size_t kLargestSetCheckedSingly = 32;

struct Suspects {
  std::span<const std::size_t> rows;
  int double_failures = 0;  // how often in a row both this set's ancestor and that one's sibling failed
};

// Uniform in [1, 2^bits] for the given rows, and zero for the rows between them.
OwnedMatrices draw_weights(std::span<const std::size_t> rows, unsigned bits) {
  OwnedMatrices weights = OwnedMatrices::zeros({1, 1, rows.back() + 1 - rows.front()}, bits + 1);
  const std::size_t width = bits / 8;
  Bytes random(rows.size() * width);
  crypto::fill_random(random);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::span<Word> weight = weights.element(0, 0, rows[i] - rows.front());
    std::copy_n(&random[i * width], width, bytes_of(weight).begin());
    if (is_zero(weight)) weight[bits / kWordBits] = Word{1} << bits % kWordBits;
  }
  return weights;
}

void copy_row(const Matrices& from, std::size_t row, const Matrices& to, std::size_t to_row) {
  if (from.columns > 0) pack(from.at(0, row), from.words, bytes_of(to.row(0, to_row)), to.words * sizeof(Word));
}

struct Search {
  Verifier& verifier;
  Device device;
  const CodingRing& ring;
  const Rows& packets;
  std::span<const std::size_t> generations;
  unsigned weight_bits;

  // One claim for each set, all judged in one call.
  [[nodiscard]] std::vector<bool> check(std::span<const Suspects> sets) const {
    std::vector<Claims::Term> terms;
    std::vector<std::span<const std::size_t>> term_rows;
    for (std::size_t claim = 0; claim < sets.size(); ++claim) {
      for (auto rest = sets[claim].rows; !rest.empty(); rest = rest.subspan(term_rows.back().size())) {
        const std::size_t generation = generations[rest.front()];
        terms.push_back({claim, generation});
        term_rows.emplace_back(rest.begin(), std::ranges::partition_point(rest, [&](std::size_t row) {
                                 return generations[row] == generation;
                               }));
      }
    }
    const auto sums_of = [&](const Matrices& part) {
      return OwnedMatrices::on_host({1, terms.size(), part.columns}, ring.sum_bits(weight_bits + 1, part.bits));
    };
    const OwnedMatrices coefficients = sums_of(packets.coefficients);
    const OwnedMatrices payloads = sums_of(packets.payloads);
    const OwnedMatrices signatures =
        OwnedMatrices::on_host({1, sets.size(), packets.signatures.columns}, packets.signatures.bits);
    for (std::size_t claim = 0, term = 0; claim < sets.size(); ++claim) {
      const auto rows = sets[claim].rows;
      if (rows.size() == 1) {
        copy_row(packets.coefficients, rows.front(), coefficients, term);
        copy_row(packets.payloads, rows.front(), payloads, term++);
        copy_row(packets.signatures, rows.front(), signatures, claim);
        continue;
      }
      const OwnedMatrices weights = draw_weights(rows, weight_bits);
      for (; term < terms.size() && terms[term].claim == claim; ++term) {
        const std::size_t first = term_rows[term].front();
        const Rows some = packets.row_range(first, term_rows[term].back() + 1 - first);
        const Matrices their_weights = weights.column_range(first - rows.front(), some.size());
        ring.product(device, their_weights, some.coefficients, coefficients.row_range(term, 1));
        ring.product(device, their_weights, some.payloads, payloads.row_range(term, 1));
      }
      if (signatures.columns > 0) {
        verifier.combine(device, weights, packets.signatures.row_range(rows.front(), weights.columns),
                         signatures.row_range(claim, 1));
      }
    }
    return verifier.judge(device, {std::move(terms), coefficients, payloads, signatures});
  }
};

}  // namespace

std::vector<std::size_t> find_invalid(Verifier& verifier, Device device, const CodingRing& ring, const Rows& packets,
                                      std::span<const std::size_t> generations, std::span<const std::size_t> rows,
                                      std::optional<unsigned> weight_bits) {
  if (rows.empty()) return {};
  std::vector<std::size_t> distinct;
  for (const std::size_t row : rows) {
    if (distinct.empty() || distinct.back() != generations[row]) distinct.push_back(generations[row]);
  }
  verifier.validate(device, distinct);

  const Search search{verifier, device, ring, packets, generations, weight_bits.value_or(ring.weight_bits())};
  std::vector<std::size_t> invalid;
  // After the first round, halves stand side by side at the front, and single packets follow them.
  std::vector<Suspects> sets{{rows}};
  while (!sets.empty()) {
    const std::vector<bool> passed = search.check(sets);
    std::vector<Suspects> halves;
    std::vector<Suspects> singles;
    for (std::size_t i = 0; i < sets.size(); ++i) {
      if (passed[i]) continue;
      const auto failed = sets[i].rows;
      const bool sibling_failed = (i ^ 1) < sets.size() && !passed[i ^ 1];
      const int double_failures = sibling_failed ? sets[i].double_failures + 1 : 0;
      if (failed.size() == 1) {
        invalid.push_back(failed.front());
      } else if (double_failures >= 2 && failed.size() <= kLargestSetCheckedSingly) {
        for (std::size_t j = 0; j < failed.size(); ++j) singles.push_back({failed.subspan(j, 1)});
      } else {
        halves.push_back({failed.first(failed.size() / 2), double_failures});
        halves.push_back({failed.subspan(failed.size() / 2), double_failures});
      }
    }
    sets = std::move(halves);
    sets.insert(sets.end(), singles.begin(), singles.end());
  }
  return invalid;
}

}  // namespace hashweave
