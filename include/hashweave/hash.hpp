#pragma once

#include "hashweave/group.hpp"

namespace hashweave {

inline constexpr std::size_t kDefaultSymbols = 512;
inline constexpr std::size_t kMaxSymbols = std::size_t{1} << 17;

/// Builds the tables that publishing and verifying in the scheme kfm need for blocks of up to `symbols`, so that even
/// the first call runs at full speed. They stay in memory until the process ends.
void prepare(const Group& group = Group(), std::size_t symbols = kDefaultSymbols, Device device = {});

struct HashOptions {
  /// Without one, each call runs on the device that holds its blocks.
  std::optional<Device> device{};
  /// How many blocks will ever be hashed. The table also grows by itself as more are.
  std::size_t expected_blocks = 0;
  /// The most that the table may take. The default is 128 MiB of host memory, or a quarter of a card's free memory.
  /// Zero keeps no table between calls.
  std::optional<std::size_t> table_bytes{};
};

/// H(block) = the product of generators[k] ^ block[k]. Safe to call from several threads.
class HomomorphicHash {
 public:
  /// With the group's own generators.
  HomomorphicHash(const Group& group, std::size_t symbols, const HashOptions& options = {});
  /// The generators must be distinct elements of the group other than the identity. Whoever knows a relation among them
  /// can make collisions, and no check can rule that out.
  HomomorphicHash(const Group& group, std::vector<Natural> generators, const HashOptions& options = {});

  [[nodiscard]] const Group& group() const;
  [[nodiscard]] const std::vector<Natural>& generators() const;

  /// Hashes along the last dimension, which must have one symbol for each generator.
  [[nodiscard]] Array operator()(const Array& blocks) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace hashweave
