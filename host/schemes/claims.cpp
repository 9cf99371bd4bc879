#include "schemes/claims.hpp"

#include <ranges>

#include "base/packing.hpp"
#include "base/threads.hpp"

namespace hashweave {
namespace {

// Uniform in [1, 2^bits].
OwnedMatrices draw_weights(std::size_t count, unsigned bits) {
  OwnedMatrices weights = OwnedMatrices::on_host({1, 1, count}, bits + 1);
  Bytes random(count * bits / 8);
  crypto::fill_random(random);
  unpack(random, bits / 8, weights.data, weights.words);
  for (std::size_t i = 0; i < count; ++i) {
    const std::span<Word> weight = weights.element(0, 0, i);
    if (is_zero(weight)) weight[bits / kWordBits] = Word{1} << bits % kWordBits;
  }
  return weights;
}

/// The packets that one claim has from one generation.
struct WeightedTerm {
  std::size_t row;  // in the claims' coefficients and payloads
  PacketList packets;
  OwnedMatrices weights;
};

// The terms have equally many packets, and go as one stack.
void queue_sums(Queue& queue, const PacketCodec& codec, std::span<const WeightedTerm> terms, const Claims& claims) {
  const Matrices staged = queue.staging({terms.size(), 1, terms.front().packets.size()}, terms.front().weights.bits);
  std::vector<Packet*> packets;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    std::ranges::copy(terms[i].weights.row(0, 0), staged.at(i));
    packets.append_range(terms[i].packets);
  }
  const Buffer weights = queue.input(staged);
  const auto add_up = [&](const Buffer& rows, const Matrices& all_sums) {
    const Matrices sums = queue.staging({terms.size(), 1, all_sums.columns}, all_sums.bits);
    codec.ring().product(queue, weights, rows.stacked(terms.size()), queue.output(sums));
    queue.then([=] {
      for (std::size_t i = 0; i < terms.size(); ++i) std::ranges::copy(sums.row(i, 0), all_sums.at(0, terms[i].row));
    });
  };
  add_up(gather_coefficients(queue, codec, packets), claims.coefficients);
  add_up(gather_payloads(queue, codec, packets), claims.payloads);
}

void sum_terms(Backend& backend, const PacketCodec& codec, std::span<WeightedTerm> terms, const Claims& claims) {
  if (terms.empty()) return;
  const auto length = [](const WeightedTerm& term) { return term.packets.size(); };
  std::ranges::stable_sort(terms, {}, length);
  const std::size_t bytes = length(terms.back()) * codec.row_layout().bytes();
  run_in_slices(backend, terms.size(), {.bytes = bytes, .nanoseconds = bytes / 2}, [&](Queue& queue, Range slice) {
    for_each_alike(
        slice, [&](std::size_t i) { return length(terms[i]); },
        [&](Range alike) { queue_sums(queue, codec, alike.of(terms), claims); });
  });
}

}  // namespace

std::vector<bool> ClaimChecker::check(std::span<const PacketList> sets) const {
  Claims claims;
  std::vector<WeightedTerm> weighted, lone;
  const RowLayout& layout = codec.row_layout();
  const OwnedMatrices signatures =
      OwnedMatrices::on_host({1, sets.size(), layout.signature_bytes > 0 ? 1U : 0U}, 8 * layout.signature_bytes);
  for (std::size_t claim = 0; claim < sets.size(); ++claim) {
    const PacketList set = sets[claim];
    const OwnedMatrices weights = set.size() > 1 ? draw_weights(set.size(), weight_bits) : OwnedMatrices{};
    const auto add_term = [&](Range part) {
      const OwnedMatrices own{weights.column_range(part.first, part.count), weights.storage};
      (set.size() > 1 ? weighted : lone).push_back({claims.terms.size(), part.of(set), own});
      claims.terms.push_back({claim, set[part.first]->generation});
    };
    for_each_alike({0, set.size()}, [&](std::size_t i) { return set[i]->generation; }, add_term);
    if (set.size() == 1) {
      codec.read_signature(*set.front(), signatures.row(0, claim));
    } else if (signatures.columns > 0) {
      verifier.combine(device, weights, read_signatures(codec, set), signatures.row_range(claim, 1));
    }
  }

  const auto sums_for = [&](std::size_t columns, unsigned bits) {
    return OwnedMatrices::on_host({1, claims.terms.size(), columns}, codec.ring().sum_bits(weight_bits + 1, bits));
  };
  const OwnedMatrices coefficients = sums_for(layout.blocks, layout.coefficient_bits);
  const OwnedMatrices payloads = sums_for(layout.symbols, layout.symbol_bits);
  std::tie(claims.coefficients, claims.payloads, claims.signatures) = std::tie(coefficients, payloads, signatures);
  parallel_for(lone.size(), layout.words(), [&](std::size_t i) {
    codec.read_coefficients(*lone[i].packets.front(), coefficients.row(0, lone[i].row), coefficients.words);
    copy_numbers(read_payloads(codec, lone[i].packets), payloads.row_range(lone[i].row, 1));
  });
  sum_terms(codec.ring().backend(device), codec, weighted, claims);
  if (std::ranges::any_of(sets | std::views::join, &Packet::is_bad)) return std::vector(sets.size(), false);
  return verifier.judge(device, claims);
}

}  // namespace hashweave
