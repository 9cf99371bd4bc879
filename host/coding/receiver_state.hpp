#pragma once

#include <map>
#include <mutex>

#include "coding/independence.hpp"
#include "hashweave/coding.hpp"
#include "system/turnstile.hpp"

namespace hashweave {

struct Receiver::State {
  State(const Manifest& its_manifest, Device its_device)
      : manifest(its_manifest), device(its_device), ranks(manifest.generations()), closed(manifest.generations()) {}
  virtual ~State() = default;

  /// Verified, independent packets, as the rows of a ParsedBatch.
  struct Held {
    Echelon echelon;
    std::vector<Word> rows;
  };

  /// Changes nothing until every packet has its verdict.
  void accept(const ParsedBatch& batch);
  /// Called after each batch, and before the first, to finish what a failed call left undone.
  virtual void settle() {}
  /// Adds packets for the generations that are no longer held.
  virtual void snapshot_finished(Packets& /*packets*/) const {}

  /// Rows laid out as those held, as packets.
  void append_rows(Packets& packets, std::size_t generation, const Matrices& rows) const;

  [[nodiscard]] Matrices rows_of(const Held& generation) const {
    return Matrices::dense(generation.rows.data(),
                           {1, generation.echelon.rank(), coefficient_columns(layout) + layout.symbols}, order.bits());
  }

  Manifest manifest;
  const Layout& layout = manifest.state().layout;
  const Natural& order = manifest.group().order();
  Device device;
  Turnstile mutex;
  std::map<std::size_t, Held> held;
  std::vector<std::uint32_t> ranks;
  std::vector<bool> closed;         // takes no more packets
  std::vector<std::size_t> filled;  // every generation of full rank, in the order it got there
  std::size_t filled_taken = 0;
};

}  // namespace hashweave
