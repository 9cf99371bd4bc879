#pragma once

#include <functional>

#include "hashweave/group.hpp"
#include "hashweave/io.hpp"

namespace hashweave {

inline constexpr std::size_t kMaxBlocks = 4096;
/// The limit on blocks x symbols: a generation of 2 GiB at 32 bytes a symbol.
inline constexpr std::size_t kMaxGenerationSymbols = std::size_t{1} << 26;

/// An Ed25519 public key, or the 32-byte seed of a secret one.
using SigningKey = std::array<std::uint8_t, 32>;

/// What a receiver demands of a manifest. One that arrived by an untrusted route needs `id` or `signer`.
struct Trust {
  std::optional<Digest> id{};
  std::optional<SigningKey> signer{};
  AllowWeak allow_weak = AllowWeak::kNo;
};

/// Names a file and holds what is needed to verify its packets. Immutable, and cheap to copy.
class Manifest {
 public:
  static Manifest from_bytes(ByteView bytes, const Trust& trust = {});
  static Manifest load(const Source& source, const Trust& trust = {});
  static Manifest load(const std::filesystem::path& path, const Trust& trust = {});
  [[nodiscard]] Bytes to_bytes() const;
  void save(const std::filesystem::path& path) const;

  /// A copy with an Ed25519 signature, under the same id.
  [[nodiscard]] Manifest sign(const SigningKey& secret) const;
  /// Whose valid signature it carries. That proves nothing unless the key is already trusted.
  [[nodiscard]] std::optional<SigningKey> signer() const;

  /// Checks now that every listed hash is in the group. Otherwise a generation's are checked before its first packet.
  void validate(Device device = {}) const;

  [[nodiscard]] const Digest& id() const;
  [[nodiscard]] std::string scheme() const;
  [[nodiscard]] const Group& group() const;
  /// The file's length in bytes.
  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] std::size_t generations() const;
  [[nodiscard]] std::size_t blocks() const;
  /// The last generation takes only the blocks that it needs.
  [[nodiscard]] std::size_t blocks_in(std::size_t generation) const;
  [[nodiscard]] std::size_t symbols() const;
  /// The bytes of the file in one symbol.
  [[nodiscard]] std::size_t symbol_bytes() const;

  struct State;
  explicit Manifest(std::shared_ptr<State> state) : state_(std::move(state)) {}
  [[nodiscard]] State& state() const { return *state_; }

 private:
  std::shared_ptr<State> state_;
};

struct PublishOptions {
  Group group{};
  std::string scheme = "kfm";
  std::size_t blocks = 128;
  std::size_t symbols = 512;
  Device device{};
  /// Told the bytes hashed so far, on the calling thread. It may throw to stop the work.
  std::function<void(std::uint64_t)> progress{};
};

/// Hashes every block of a file, reading it once. One file and one set of options always give one manifest.
Manifest publish(const Source& source, const PublishOptions& options = {});

}  // namespace hashweave
