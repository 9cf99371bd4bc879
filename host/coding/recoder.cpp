// How a receiver makes packets from those that it holds.
#include "coding/receiver_state.hpp"

namespace hashweave {

void Receiver::State::append_rows(Packets& packets, std::size_t generation, const Rows& rows) const {
  const Matrices coefficients = rows.coefficients.column_range(0, layout.blocks_in(generation));
  std::vector<PacketCodec::Draft> drafts;
  drafts.reserve(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    drafts.push_back({generation, WireCoefficients::of_row(coefficients.row(0, i), coefficients.words),
                      rows.payloads.row(0, i), rows.signatures.at(0, i)});
  }
  manifest.state().codec.append(packets, drafts);
}

void Receiver::State::send(Packets& packets, std::size_t generation, std::size_t count) {
  const Held rows = held(generation);
  const auto mixable = ring.integers() != nullptr ? ring.integers()->mixable(rows.coefficients, rows.payloads)
                                                  : std::vector<std::size_t>();
  if (ring.integers() == nullptr || mixable.size() == rows.size())
    return append_rows(packets, generation, mixer.mix(rows, count).rows());

  // A row too large to mix goes out as it is, and each other stands for a mixture of its kind. In a fixed order, two
  // peers served in turn would each get the same half for ever.
  const std::vector<std::size_t> order = mixer.shuffled(rows.size());
  std::size_t mixtures = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t row = order[i % order.size()];
    if (std::ranges::binary_search(mixable, row)) {
      ++mixtures;
    } else {
      append_rows(packets, generation, rows.row_range(row, 1));
    }
  }
  std::vector<Word> small;
  for (const std::size_t row : mixable)
    std::copy_n(rows.coefficients.at(0, row), row_layout.words(), std::back_inserter(small));
  append_rows(packets, generation, mixer.mix(row_layout.split(small.data(), mixable.size()), mixtures).rows());
}

Recoder::Recoder(const Manifest& manifest, const CodingOptions& options, const SpillOptions& spilling)
    : Receiver(std::make_shared<State>(manifest, options, spilling)) {}

void Recoder::release(std::size_t generation) {
  State& self = state();
  self.layout.check_generations(generation, generation + 1);
  const std::scoped_lock lock(self.mutex);
  self.drop(generation);
  self.closed[generation] = true;
}

}  // namespace hashweave
