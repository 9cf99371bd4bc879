#include "schemes/batch.hpp"

#include <cassert>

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

class Search {
 public:
  Search(Verifier& verifier, Device device, const Natural& order, const PacketRows& packets, unsigned weight_bits)
      : verifier_(verifier), device_(device), order_(order), packets_(packets), weight_bits_(weight_bits) {}

  // One claim for each set, all judged in one call.
  [[nodiscard]] std::vector<bool> check(std::span<const Suspects> sets) const {
    std::vector<Claims::Term> terms;
    std::vector<std::span<const std::size_t>> term_rows;
    for (std::size_t claim = 0; claim < sets.size(); ++claim) {
      for (auto rest = sets[claim].rows; !rest.empty(); rest = rest.subspan(term_rows.back().size())) {
        const std::size_t generation = packets_.generations[rest.front()];
        terms.push_back({claim, generation});
        term_rows.emplace_back(rest.begin(), std::ranges::partition_point(rest, [&](std::size_t row) {
                                 return packets_.generations[row] == generation;
                               }));
      }
    }
    const OwnedMatrices payloads = OwnedMatrices::on_host({1, sets.size(), packets_.payloads.columns}, order_.bits());
    const OwnedMatrices coefficients =
        OwnedMatrices::on_host({1, terms.size(), packets_.coefficients.columns}, order_.bits());
    for (std::size_t claim = 0, term = 0; claim < sets.size(); ++claim) {
      const auto rows = sets[claim].rows;
      if (rows.size() == 1) {
        std::ranges::copy(packets_.payloads.row(0, rows.front()), payloads.at(0, claim));
        std::ranges::copy(packets_.coefficients.row(0, rows.front()), coefficients.at(0, term++));
        continue;
      }
      const OwnedMatrices weights = draw_weights(rows, weight_bits_);
      const auto combine = [&](std::span<const std::size_t> some, const Matrices& from, const Matrices& to) {
        const std::size_t span = some.back() + 1 - some.front();
        device_.backend().product(order_, weights.column_range(some.front() - rows.front(), span),
                                  from.row_range(some.front(), span), to, false);
      };
      combine(rows, packets_.payloads, payloads.row_range(claim, 1));
      for (; term < terms.size() && terms[term].claim == claim; ++term) {
        combine(term_rows[term], packets_.coefficients, coefficients.row_range(term, 1));
      }
    }
    return verifier_.judge(device_, {payloads, coefficients, std::move(terms)});
  }

 private:
  Verifier& verifier_;
  Device device_;
  const Natural& order_;
  const PacketRows& packets_;
  unsigned weight_bits_;
};

}  // namespace

std::vector<std::size_t> find_invalid(Verifier& verifier, Device device, const Natural& order,
                                      const PacketRows& packets, std::span<const std::size_t> rows,
                                      unsigned weight_bits) {
  assert(weight_bits % 8 == 0 && weight_bits < order.bits());
  if (rows.empty()) return {};
  std::vector<std::size_t> generations;
  for (const std::size_t row : rows) {
    if (generations.empty() || generations.back() != packets.generations[row])
      generations.push_back(packets.generations[row]);
  }
  verifier.validate(device, generations);

  const Search search(verifier, device, order, packets, weight_bits);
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
