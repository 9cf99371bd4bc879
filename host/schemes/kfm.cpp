// The homomorphic hash of Krohn, Freedman and Mazieres. The manifest lists h_i = H(b_i), and a packet (c, v) is valid
// if and only if H(v) is the product of h_i ^ c_i. The generators come from a public seed or, with the trapdoor, are g
// ^ t_j, so that the publisher can compute H(b) as g ^ <t, b>.
#include "base/packing.hpp"
#include "groups/generator_table.hpp"
#include "schemes/group_scheme.hpp"

namespace hashweave {
namespace {

class SeededPublisher final : public Publisher {
 public:
  explicit SeededPublisher(const Publishing& job) : job_(job), expected_blocks_(job.record.layout.total_blocks()) {}

  void add_blocks(const Matrices& blocks) override {
    const Group& group = job_.setting.required_group();
    const std::size_t symbols = job_.record.layout.used_symbols();
    if (!bases_) bases_ = shared_generator_table(group, symbols);
    const OwnedMatrices hashes = OwnedMatrices::on_host({1, blocks.rows, 1}, group.modulus().bits());
    bases_->evaluate(job_.device.backend(), blocks.column_range(0, symbols), hashes, expected_blocks_);
    append_packed(job_.record.public_values, hashes, group.modulus().bytes().size());
  }

 private:
  Publishing job_;
  std::size_t expected_blocks_;
  std::shared_ptr<GrowingTable> bases_;
};

class FastPublisher final : public TrapdoorPublisher {
 public:
  explicit FastPublisher(const Publishing& job) : TrapdoorPublisher(job) {}

  void add_blocks(const Matrices& blocks) override {
    field_.reveal_powers(field_.dot(symbol_secrets_, blocks), record_.public_values);
  }
};

class KfmVerifier final : public GroupVerifier {
 public:
  KfmVerifier(const ManifestRecord& record, const Setting& setting)
      : GroupVerifier(record, setting, BlockElements::kHashes) {}

  std::vector<bool> judge(Device device, const Claims& claims) override {
    return sides_agree(device, claims, sum_of_terms(device, ring_, claims, claims.payloads), claims.coefficients);
  }
};

}  // namespace

Scheme kfm_scheme() {
  return make_scheme<SeededPublisher, KfmVerifier>("kfm", group_parameters(), GeneratorMode::kSeeded);
}
Scheme kfm_trapdoor_scheme() { return make_scheme<FastPublisher, KfmVerifier>("kfm-trapdoor", group_parameters()); }

}  // namespace hashweave
