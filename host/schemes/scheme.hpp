// What a verification scheme supplies. Every call takes a batch.
#pragma once

#include "algebra/backend.hpp"
#include "format/manifest_format.hpp"
#include "hashweave/group.hpp"

namespace hashweave {

/// Each claim says that a payload is a combination of blocks, with a row of coefficients for each generation in it.
struct Claims {
  struct Term {
    std::size_t claim, generation;
  };

  Matrices payloads;      // a row for each claim
  Matrices coefficients;  // a row for each term
  std::vector<Term> terms;
};

/// A scheme with one manifest's public values. It may be called from several threads.
class Verifier {
 public:
  virtual ~Verifier() = default;

  /// Throws ManifestError if these generations' public values are unfit. Each is checked only once.
  virtual void validate(Device device, std::span<const std::size_t> generations) = 0;
  /// Whether each claim is true. Their generations have been validated.
  virtual std::vector<bool> judge(Device device, const Claims& claims) = 0;
};

/// Makes a manifest's public values.
class Publisher {
 public:
  virtual ~Publisher() = default;

  /// The file's next blocks, as the rows of one matrix.
  virtual void add_blocks(const Matrices& blocks, ManifestRecord& record) = 0;
};

struct Scheme {
  std::string_view name;
  /// The layout's size is what is expected, or 0 if that is not known.
  std::unique_ptr<Publisher> (*publisher)(const Group& group, const Layout& layout, Device device);
  /// Makes the checks that take no arithmetic. The record outlives the verifier.
  std::unique_ptr<Verifier> (*verifier)(const Group& group, const ManifestRecord& record);
};

/// Throws InputError, listing the known names.
const Scheme& find_scheme(const std::string& name);

extern const Scheme kKfm;

}  // namespace hashweave
