// A batch that fails is searched in three steps, each of which is the cheapest while bad packets are that rare: it is
// cut into pieces, one bad packet is tracked down in each piece that fails, and what is left in doubt is halved.
#include "schemes/batch.hpp"

#include <ranges>

namespace hashweave {
namespace {

// Checking the pieces then costs little beside combining their packets.
constexpr std::size_t kMinPiecePackets = 64;
constexpr std::size_t kMaxBatchPieces = 64;
// Where both halves have failed twice running, bad packets are dense and halving finds them no sooner. Large sets go on
// halving, which adds under an eighth to checking each singly and saves nearly all of it when a few percent are bad.
constexpr std::size_t kLargestSetCheckedSingly = 32;

// Requires that the packet has failed alone.
void condemn(Packet& packet) { packet.verdict = Verdict::kPolluted; }

// Pieces end where generations do, since each generation in a claim adds to its cost.
std::vector<PacketList> failing_pieces(const ClaimChecker& checker, PacketList failed) {
  const std::size_t least = std::max(kMinPiecePackets, divide_up(failed.size(), kMaxBatchPieces));
  std::vector<PacketList> pieces;
  for (std::size_t first = 0, end = 1; end <= failed.size(); ++end) {
    if (end < failed.size() && (end - first < least || failed[end]->generation == failed[end - 1]->generation))
      continue;
    pieces.push_back(failed.subspan(first, end - first));
    first = end;
  }
  if (pieces.size() == 1) return pieces;
  const std::vector<bool> passed = checker.check(pieces);
  std::vector<PacketList> failing;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (!passed[i]) failing.push_back(pieces[i]);
  }
  return failing;
}

/// A search for one bad packet. Only first halves are checked: if one passes the second must fail, and if one fails the
/// second is put off, to be checked with all the others that were.
struct Pursuit {
  PacketList failing;
  bool failed_as_it_is = true;  // and not merely by inference
  std::vector<Packet*> put_off{};
};

void pursue(const ClaimChecker& checker, std::span<Pursuit> pursuits) {
  while (true) {
    std::vector<Pursuit*> open;
    std::vector<PacketList> halves;
    for (Pursuit& pursuit : pursuits) {
      if (pursuit.failing.size() == 1) continue;
      open.push_back(&pursuit);
      halves.push_back(pursuit.failing.first(pursuit.failing.size() / 2));
    }
    if (open.empty()) return;
    const std::vector<bool> passed = checker.check(halves);
    for (std::size_t i = 0; i < open.size(); ++i) {
      const PacketList second = open[i]->failing.subspan(halves[i].size());
      if (!passed[i]) open[i]->put_off.insert_range(open[i]->put_off.begin(), second);
      open[i]->failing = passed[i] ? second : halves[i];
      open[i]->failed_as_it_is = !passed[i];
    }
  }
}

struct Suspects {
  PacketList packets;
  std::optional<std::size_t> sibling{};  // the other half's place in the same round
  int double_failures = 0;               // how often in a row both this set's ancestor and that one's sibling failed
};

void halve(const ClaimChecker& checker, std::vector<Suspects> sets) {
  while (!sets.empty()) {
    const std::vector<bool> passed =
        checker.check(sets | std::views::transform(&Suspects::packets) | std::ranges::to<std::vector>());
    std::vector<Suspects> next;
    for (std::size_t i = 0; i < sets.size(); ++i) {
      if (passed[i]) continue;
      const auto& [failed, sibling, earlier_failures] = sets[i];
      const int double_failures = sibling && !passed[*sibling] ? earlier_failures + 1 : 0;
      if (failed.size() == 1) {
        condemn(*failed.front());
      } else if (double_failures >= 2 && failed.size() <= kLargestSetCheckedSingly) {
        for (std::size_t j = 0; j < failed.size(); ++j) next.push_back({failed.subspan(j, 1)});
      } else {
        next.push_back({failed.first(failed.size() / 2), next.size() + 1, double_failures});
        next.push_back({failed.subspan(failed.size() / 2), next.size() - 1, double_failures});
      }
    }
    sets = std::move(next);
  }
}

}  // namespace

void mark_invalid(Verifier& verifier, Device device, const PacketCodec& codec, PacketList packets,
                  std::optional<unsigned> weight_bits) {
  if (packets.empty()) return;
  std::vector<std::size_t> generations;
  for (const Packet* packet : packets) {
    if (generations.empty() || generations.back() != packet->generation) generations.push_back(packet->generation);
  }
  verifier.validate(device, generations);

  const ClaimChecker checker{verifier, device, codec, weight_bits.value_or(codec.ring().weight_bits())};
  const auto passes = [&](PacketList all) { return all.empty() || checker.check({&all, 1}).front(); };
  if (passes(packets)) return;
  // Every range has been checked by now, and a malformed packet may have been all that was wrong.
  std::vector<Packet*> well_formed(std::from_range, packets);
  if (std::erase_if(well_formed, std::mem_fn(&Packet::is_bad)) > 0 && passes(well_formed)) return;

  std::vector<Pursuit> pursuits;
  for (const PacketList piece : failing_pieces(checker, well_formed)) pursuits.push_back({piece});
  pursue(checker, pursuits);
  std::vector<Suspects> doubtful;
  for (const Pursuit& pursuit : pursuits) {
    pursuit.failed_as_it_is ? condemn(*pursuit.failing.front()) : doubtful.push_back({pursuit.failing});
    if (!pursuit.put_off.empty()) doubtful.push_back({pursuit.put_off});
  }
  halve(checker, std::move(doubtful));
}

}  // namespace hashweave
