#pragma once

#include <functional>

#include "hashweave/hash.hpp"
#include "hashweave/key.hpp"

namespace hashweave {

inline constexpr std::size_t kMaxBlocks = 4096;
/// The limit on blocks x symbols: a generation of 2 GiB at 32 bytes a symbol.
inline constexpr std::size_t kMaxGenerationSymbols = std::size_t{1} << 26;

/// In a file: a terabyte at the default shape.
inline constexpr std::size_t kMaxTotalBlocks = std::size_t{1} << 26;
/// Over the integers.
inline constexpr std::size_t kMaxSymbolBytes = 16384;
inline constexpr unsigned kMaxDepth = 64;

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
  /// The manifest of a file, from kfm manifests of its consecutive pieces. All but the last must be whole generations,
  /// and a last piece of over one block must be published with the others' `symbols`.
  static Manifest join(std::span<const Manifest> pieces);
  [[nodiscard]] Bytes to_bytes() const;
  void save(const std::filesystem::path& path) const;

  /// A copy with an Ed25519 signature, under the same id.
  [[nodiscard]] Manifest sign(const SigningKey& secret) const;
  [[nodiscard]] Manifest sign(const Key& key) const;
  /// Whose valid signature it carries. That proves nothing unless the key is already trusted.
  [[nodiscard]] std::optional<SigningKey> signer() const;

  /// A copy without the blocks' signatures, which only an encoder needs, under the same id.
  [[nodiscard]] Manifest for_receivers() const;

  /// Checks now that every listed element is in the group, and that the blocks' signatures match their checksum.
  /// Otherwise each is checked before its first use. Encoder::validate() also checks the signatures against the file.
  void validate(Device device = {}) const;

  [[nodiscard]] const Digest& id() const;
  [[nodiscard]] std::string scheme() const;
  /// Empty in nsig, hn and the schemes written in Python.
  [[nodiscard]] const std::optional<Group>& group() const;
  /// Set in nsig and hn.
  [[nodiscard]] std::optional<unsigned> modulus_bits() const;
  [[nodiscard]] std::optional<unsigned> depth() const;
  [[nodiscard]] std::size_t public_key_bytes() const;
  /// In each packet.
  [[nodiscard]] std::size_t signature_bytes() const;
  /// No well-formed packet is longer.
  [[nodiscard]] std::size_t max_packet_bytes() const;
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

/// An option that is set but does not apply to the scheme is an InputError.
struct PublishOptions {
  /// For kfm, kfm-trapdoor, kang and zhao.
  std::optional<Group> group{};
  /// By default the key's, or else kDefaultScheme.
  std::optional<std::string> scheme{};
  std::size_t blocks = 128;
  /// In a block. By default kDefaultSymbols, or fewer for a file so small that padding would add over 5% to it.
  std::optional<std::size_t> symbols{};
  Device device{};
  /// Told the bytes hashed so far, on the calling thread. It may throw to stop the work.
  std::function<void(std::uint64_t)> progress{};
  /// It also signs the manifest. Without one, a fresh key is made and forgotten.
  std::optional<Key> key{};

  /// For nsig and hn: the bytes of the file in a symbol (32 by default), the coding steps that a packet may go through,
  /// the source's included (8), and the key's size (see KeyOptions).
  std::optional<std::size_t> symbol_bytes{};
  std::optional<unsigned> depth{};
  std::optional<unsigned> modulus_bits{};
  AllowWeak allow_weak = AllowWeak::kNo;
};

/// Hashes or signs every block of a file, reading it once. In kfm, one file and one set of options always give one id.
/// Throws InputError if the file changes meanwhile.
Manifest publish(const Source& source, const PublishOptions& options = {});

}  // namespace hashweave
