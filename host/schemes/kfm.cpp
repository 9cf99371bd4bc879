// The homomorphic hash of Krohn, Freedman and Mazieres, with generators derived from a public seed. The manifest lists
// h_i = H(b_i), and a packet (c, v) is valid if and only if H(v) is the product of h_i ^ c_i.
#include <map>
#include <mutex>

#include "algebra/generator_table.hpp"
#include "algebra/gmp.hpp"
#include "algebra/membership.hpp"
#include "algebra/packing.hpp"
#include "hashweave/error.hpp"
#include "schemes/scheme.hpp"
#include "system/turnstile.hpp"

namespace hashweave {
namespace {

constexpr std::size_t kHashesAtOnce = std::size_t{1} << 15;

class KfmPublisher final : public Publisher {
 public:
  KfmPublisher(Group group, const Layout& layout, Device device)
      : group_(std::move(group)), expected_blocks_(layout.total_blocks()), device_(device) {}

  void add_blocks(const Matrices& blocks, ManifestRecord& record) override {
    if (!bases_) bases_ = shared_generator_table(group_, blocks.columns, device_);
    const OwnedMatrices hashes = OwnedMatrices::on_host({1, blocks.rows, 1}, group_.modulus().bits());
    bases_->evaluate(device_.backend(), blocks, hashes, expected_blocks_);
    const std::size_t width = group_.modulus().bytes().size();
    record.public_values.resize(record.public_values.size() + blocks.rows * width);
    pack(hashes.data, hashes.words, std::span(record.public_values).last(blocks.rows * width), width);
  }

 private:
  Group group_;
  std::size_t expected_blocks_;
  Device device_;
  std::shared_ptr<GrowingTable> bases_;
};

class KfmVerifier final : public Verifier {
 public:
  KfmVerifier(Group group, const ManifestRecord& record)
      : group_(std::move(group)),
        layout_(record.layout),
        hashes_(record.public_values),
        width_(group_.modulus().bytes().size()),
        validated_(layout_.generations()) {
    if (record.generator_mode != GeneratorMode::kSeeded || !record.generators.empty()) {
      throw ManifestError("the manifest brings its own generators, but those of kfm must come from the group's seed");
    }
    if (!record.nonce.empty() || !record.encoder_values.empty()) {
      throw ManifestError("the manifest holds values that kfm does not use");
    }
    if (hashes_.size() % width_ != 0 || hashes_.size() / width_ != layout_.total_blocks()) {
      throw ManifestError("the manifest does not list one hash for each block");
    }
    for (std::size_t generation = 0; generation < layout_.generations(); ++generation) {
      const OwnedMatrices hashes = hashes_of({&generation, 1});
      if (const auto block = first_not_below(hashes.all_words(), group_.modulus())) refuse(generation, *block);
      for (std::size_t block = 0; block < hashes.columns; ++block) {
        if (is_zero(hashes.element(0, 0, block))) refuse(generation, block);
      }
    }
  }

  // With minus a hash in the manifest, honest packets would pass only for even coefficients.
  void validate(Device device, std::span<const std::size_t> generations) override {
    const std::scoped_lock lock(mutex_);
    std::map<std::size_t, std::vector<std::size_t>> by_blocks;
    for (const std::size_t generation : generations) {
      if (!validated_[generation]) by_blocks[layout_.blocks_in(generation)].push_back(generation);
    }
    for (const auto& [blocks, alike] : by_blocks) {
      for_each_run(alike.size(), kHashesAtOnce / blocks, [&](std::size_t first, std::size_t count) {
        const auto run = std::span(alike).subspan(first, count);
        if (const auto at = first_outside(group_, hashes_of(run), device.backend()))
          refuse(run[*at / blocks], *at % blocks);
        for (const std::size_t generation : run) validated_[generation] = true;
      });
    }
  }

  std::vector<bool> judge(Device device, const Claims& claims) override {
    const OwnedMatrices actual = OwnedMatrices::on_host({1, claims.payloads.rows, 1}, group_.modulus().bits());
    bases(device).evaluate(device.backend(), claims.payloads, actual);
    const std::vector<mpz_class> expected = expected_hashes(device.backend(), claims);
    std::vector<bool> verdicts(expected.size());
    for (std::size_t i = 0; i < verdicts.size(); ++i) verdicts[i] = to_mpz(actual.row(0, i)) == expected[i];
    return verdicts;
  }

 private:
  [[noreturn]] static void refuse(std::size_t generation, std::size_t block) {
    throw ManifestError("the manifest's hash of block " + std::to_string(block) + " of generation " +
                        std::to_string(generation) + " is not in the group");
  }

  GrowingTable& bases(Device device) {
    const std::scoped_lock lock(mutex_);
    if (!bases_) bases_ = shared_generator_table(group_, layout_.symbols, device);
    return *bases_;
  }

  // A one-row matrix for each generation. They must have equally many blocks.
  [[nodiscard]] OwnedMatrices hashes_of(std::span<const std::size_t> generations) const {
    const std::size_t blocks = layout_.blocks_in(generations.front());
    OwnedMatrices hashes = OwnedMatrices::on_host({generations.size(), 1, blocks}, group_.modulus().bits());
    for (std::size_t i = 0; i < generations.size(); ++i) {
      unpack(hashes_.subspan(generations[i] * layout_.blocks * width_, blocks * width_), width_, hashes.at(i),
             hashes.words);
    }
    return hashes;
  }

  // Generations with equally many blocks and terms go to the backend as one stack.
  std::vector<mpz_class> expected_hashes(Backend& backend, const Claims& claims) const {
    std::map<std::size_t, std::vector<std::size_t>> terms_of;
    for (std::size_t term = 0; term < claims.terms.size(); ++term)
      terms_of[claims.terms[term].generation].push_back(term);
    std::map<std::pair<std::size_t, std::size_t>, std::vector<std::size_t>> by_shape;
    for (const auto& [generation, terms] : terms_of)
      by_shape[{terms.size(), layout_.blocks_in(generation)}].push_back(generation);

    const mpz_class modulus = to_mpz(group_.modulus());
    std::vector<mpz_class> expected(claims.payloads.rows, 1);
    for (const auto& [shape, generations] : by_shape) {
      const auto [rows, blocks] = shape;
      std::vector<std::size_t> terms;
      for (const std::size_t generation : generations)
        std::ranges::copy(terms_of[generation], std::back_inserter(terms));
      const OwnedMatrices exponents = OwnedMatrices::on_host({generations.size(), rows, blocks}, group_.order().bits());
      for (std::size_t i = 0; i < terms.size(); ++i) {
        std::copy_n(claims.coefficients.at(0, terms[i]), exponents.row_pitch, exponents.at(0, i));
      }
      const OwnedMatrices powers = OwnedMatrices::on_host({generations.size(), rows, 1}, group_.modulus().bits());
      backend.multi_power(group_.modulus(), hashes_of(generations),
                          exponents.below(max_bits(exponents.all_words(), exponents.words)), powers);
      for (std::size_t i = 0; i < terms.size(); ++i) {
        mpz_class& product = expected[claims.terms[terms[i]].claim];
        product = product * to_mpz(powers.row(0, i)) % modulus;
      }
    }
    return expected;
  }

  Group group_;
  Layout layout_;
  ByteView hashes_;
  std::size_t width_;
  Turnstile mutex_;
  std::vector<bool> validated_;
  std::shared_ptr<GrowingTable> bases_;
};

}  // namespace

const Scheme kKfm{"kfm",
                  [](const Group& group, const Layout& layout, Device device) -> std::unique_ptr<Publisher> {
                    return std::make_unique<KfmPublisher>(group, layout, device);
                  },
                  [](const Group& group, const ManifestRecord& record) -> std::unique_ptr<Verifier> {
                    return std::make_unique<KfmVerifier>(group, record);
                  }};

}  // namespace hashweave
