// What a verification scheme supplies. Every call takes a batch, in host memory.
#pragma once

#include <functional>

#include "format/rows.hpp"
#include "schemes/parameters.hpp"

namespace hashweave {

/// Each claim says that a payload is a combination of blocks. It is the sum of one term for each generation in it.
struct Claims {
  struct Term {
    std::size_t claim, generation;
  };

  std::vector<Term> terms;          // in order of claim
  Matrices coefficients, payloads;  // dense, with a row for each term
  Matrices signatures;              // dense, with a row for each claim

  [[nodiscard]] std::size_t size() const { return signatures.rows; }
};

/// A scheme with one manifest's public values. It may be called from several threads.
class Verifier {
 public:
  virtual ~Verifier() = default;

  /// Throws ManifestError if the public key, or these generations' values, are unfit. Each is checked only once.
  virtual void validate(Device /*device*/, std::span<const std::size_t> /*generations*/) {}
  /// Whether each claim is true. Their generations have been validated, and payloads are zero past used_symbols().
  virtual std::vector<bool> judge(Device device, const Claims& claims) = 0;

  /// In each packet. If there are none, the calls below are never made.
  [[nodiscard]] virtual std::size_t signature_bytes() const { return 0; }
  /// Whether each row's signature is canonical, and in a group where weights cannot cancel by luck.
  virtual std::vector<bool> screen(const Matrices& /*signatures*/) { return {}; }
  /// The signatures of the combinations weights x packets, for stacks. One that failed screen() has only zero weights.
  virtual void combine(Device /*device*/, const Matrices& /*weights*/, const Matrices& /*signatures*/,
                       const Matrices& /*out*/) {}
};

/// Fills in a record's public key, public values and block signatures.
class Publisher {
 public:
  virtual ~Publisher() = default;

  /// The file's next blocks, as the rows of one matrix.
  virtual void add_blocks(const Matrices& blocks) = 0;
  /// After the last, and before the id is computed.
  virtual void finish() {}
  /// Once the record has its id.
  virtual void sign() {}
};

/// All of it outlives the publisher. The layout's size is what is expected, or 0 if unknown, until finish().
struct Publishing {
  ManifestRecord& record;
  const Setting& setting;
  const KeyRecord& key;
  Device device;
};

struct Scheme {
  std::string name;
  std::shared_ptr<const Parameters> parameters;
  GeneratorMode mode;
  std::function<std::unique_ptr<Publisher>(const Publishing&)> publisher;
  /// Makes the checks that take little arithmetic. Both arguments outlive the verifier.
  std::function<std::unique_ptr<Verifier>(const ManifestRecord&, const Setting&)> verifier;

  /// Fills in the record's scheme and parameters, but for those that come from the key. Throws InputError for an option
  /// that does not apply.
  Setting choose_setting(const PublishOptions& options, ManifestRecord& record) const;
  /// Throws InputError if the record's parameters are unfit for the scheme.
  [[nodiscard]] Setting read_setting(const ManifestRecord& record, AllowWeak allow_weak) const;
};

/// For a pair of classes that are constructed from those arguments.
template <class ItsPublisher, class ItsVerifier>
Scheme make_scheme(std::string name, std::shared_ptr<const Parameters> parameters,
                   GeneratorMode mode = GeneratorMode::kKeyed) {
  return {std::move(name), std::move(parameters), mode,
          [](const Publishing& job) { return std::make_unique<ItsPublisher>(job); },
          [](const ManifestRecord& record, const Setting& setting) {
            return std::make_unique<ItsVerifier>(record, setting);
          }};
}

/// Throws InputError, listing the known names.
std::shared_ptr<const Scheme> find_scheme(const std::string& name);
/// For a scheme with its own algebra. It replaces an earlier one of its name, unless that is built in.
void register_scheme(Scheme scheme);

/// Throws ManifestError unless a list in a manifest has so many entries.
void require_entries(ByteView list, std::size_t count, std::size_t width, const char* what);

Scheme kfm_scheme();
Scheme kfm_trapdoor_scheme();
Scheme kang_scheme();
Scheme zhao_scheme();
Scheme nsig_scheme();
Scheme hn_scheme();

}  // namespace hashweave
