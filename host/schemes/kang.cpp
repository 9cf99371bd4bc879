// The signature of Kang et al.: sigma = <s, w> for a secret s with public y = g ^ s. A packet w = (c, v) is valid if
// and only if g ^ sigma = product of y ^ w. Each block has a fresh secret, or the difference of two generations'
// packets would be a signed payload with no coefficients.
#include "base/packing.hpp"
#include "schemes/group_scheme.hpp"

namespace hashweave {
namespace {

class KangPublisher final : public TrapdoorPublisher {
 public:
  explicit KangPublisher(const Publishing& job) : TrapdoorPublisher(job) {}

  void add_blocks(const Matrices& blocks) override {
    const secret::Scalars masks = field_.random(blocks.rows);
    field_.reveal_powers(masks, record_.public_values);
    field_.reveal(field_.add(field_.dot(symbol_secrets_, blocks), masks), record_.block_signatures);
  }
};

class KangVerifier final : public GroupVerifier {
 public:
  KangVerifier(const ManifestRecord& record, const Setting& setting)
      : GroupVerifier(record, setting, BlockElements::kKeys) {
    add_symbol_base(group_.generators(1, Device("cpu")).front());
  }

  // The payload moves to g's side, which leaves the coefficients as short as they came.
  std::vector<bool> judge(Device device, const Claims& claims) override {
    const OwnedMatrices payloads = sum_of_terms(device, ring_, claims, claims.payloads);
    const OwnedMatrices exponents = OwnedMatrices::on_host({1, claims.size(), layout_.symbols + 1}, payloads.bits);
    for (std::size_t i = 0; i < claims.size(); ++i)
      std::ranges::copy(claims.signatures.row(0, i), std::ranges::copy(payloads.row(0, i), exponents.at(0, i)).out);
    negate(exponents.column_range(0, layout_.symbols));
    return sides_agree(device, claims, exponents, claims.coefficients);
  }

  [[nodiscard]] std::size_t signature_bytes() const override { return group_.order().bytes().size(); }

  std::vector<bool> screen(const Matrices& signatures) override {
    std::vector<bool> fit(signatures.rows);
    for (std::size_t i = 0; i < fit.size(); ++i) fit[i] = is_less(signatures.row(0, i), group_.order().words());
    return fit;
  }

  void combine(Device device, const Matrices& weights, const Matrices& signatures, const Matrices& out) override {
    const unsigned bits = group_.order().bits();
    ring_.product(device, weights, signatures.below(bits), out.below(bits));
  }
};

}  // namespace

Scheme kang_scheme() { return make_scheme<KangPublisher, KangVerifier>("kang", group_parameters()); }

}  // namespace hashweave
