// The hash modulo N of Gennaro, Katz, Krawczyk and Rabin: as kfm, but over the integers. A block of one symbol is
// hashed as 2 ^ v, where a collision would factor N.
#include "base/packing.hpp"
#include "hashweave/error.hpp"
#include "schemes/rsa_scheme.hpp"

namespace hashweave {
namespace {

const char* label_for(const Layout& layout) { return layout.symbols == 1 ? nullptr : "hashweave/v1/hn/g"; }

class HnPublisher final : public Publisher {
 public:
  explicit HnPublisher(const Publishing& job)
      : job_(job),
        expected_blocks_(job.record.layout.total_blocks()),
        hash_(job.record, *job.setting.ring, label_for(job.record.layout)) {}

  void add_blocks(const Matrices& blocks) override {
    append_packed(job_.record.public_values, hash_(job_.device.backend(), blocks, expected_blocks_),
                  job_.record.modulus.bytes().size());
  }

 private:
  Publishing job_;
  std::size_t expected_blocks_;
  SymbolPowers hash_;
};

class HnVerifier final : public Verifier {
 public:
  HnVerifier(const ManifestRecord& record, const Setting& setting)
      : record_(record),
        ring_(*setting.ring),
        modulus_(to_mpz(record.modulus)),
        width_(record.modulus.bytes().size()),
        hash_(record, ring_, label_for(record.layout)),
        hashes_(record.modulus, record.layout, claim_bits(ring_, ring_.coefficient_limit()),
                [this](std::size_t generation, const Matrices& out) {
                  unpack(listed(generation), width_, out.data, out.words);
                }) {
    require_entries(record.public_key, 1, 1, "public key");
    require_entries(record.public_values, record.layout.total_blocks(), width_, "hashes");
    for (std::size_t generation = 0; generation < record.layout.generations(); ++generation)
      require_all(generation, [&](const mpz_class& hash) { return hash > 0 && hash < modulus_; });
  }

  void validate(Device /*device*/, std::span<const std::size_t> generations) override {
    validated_.with([&](std::vector<bool>& validated) {
      validated.resize(record_.layout.generations());
      for (const std::size_t generation : generations) {
        if (validated[generation]) continue;
        check_interrupt();
        require_all(generation, [&](const mpz_class& hash) { return gcd(hash, modulus_) == 1; });
        validated[generation] = true;
      }
    });
  }

  std::vector<bool> judge(Device device, const Claims& claims) override {
    Backend& backend = device.backend();
    const OwnedMatrices left = hash_(backend, sum_of_terms(device, ring_, claims, claims.payloads));
    const OwnedMatrices right = hashes_.products(backend, claims, claims.coefficients);
    std::vector<bool> verdicts(claims.size());
    for (std::size_t i = 0; i < verdicts.size(); ++i)
      verdicts[i] = squares_agree(to_mpz(left.row(0, i)), to_mpz(right.row(0, i)), modulus_);
    return verdicts;
  }

 private:
  [[nodiscard]] ByteView listed(std::size_t generation) const {
    return record_.layout.entries_of(generation, record_.public_values, width_);
  }

  template <class Test>
  void require_all(std::size_t generation, const Test& test) const {
    const ByteView hashes = listed(generation);
    for (std::size_t block = 0; block < hashes.size() / width_; ++block) {
      if (test(to_mpz(Natural::from_bytes(hashes.subspan(block * width_, width_))))) continue;
      throw ManifestError("the manifest's hash of block " + std::to_string(block) + " of generation " +
                          std::to_string(generation) + " is not a unit below its modulus");
    }
  }

  const ManifestRecord& record_;
  const CodingRing& ring_;
  mpz_class modulus_;
  std::size_t width_;
  SymbolPowers hash_;
  BlockBases hashes_;
  Cache<std::vector<bool>> validated_;
};

}  // namespace

Scheme hn_scheme() { return make_scheme<HnPublisher, HnVerifier>("hn", rsa_parameters()); }

}  // namespace hashweave
