// The signature of Zhao, Kalker, Medard and Han. For secrets a with public y = g ^ a, each generation has a vector u
// orthogonal to all its packets, published as x = u / a. A packet w is valid if and only if the product of
// y ^ (x w) is 1. Each block has a fresh secret, or a packet could be rescaled from one generation to another.
#include "base/packing.hpp"
#include "hashweave/error.hpp"
#include "schemes/group_scheme.hpp"

namespace hashweave {
namespace {

class ZhaoPublisher final : public TrapdoorPublisher {
 public:
  explicit ZhaoPublisher(const Publishing& job) : TrapdoorPublisher(job) {}

  void add_blocks(const Matrices& blocks) override {
    for (std::size_t done = 0; done < blocks.rows;) {
      if (blocks_left_ == 0) start_generation();
      const Matrices some = blocks.row_range(done, std::min(blocks_left_, blocks.rows - done));
      const secret::Scalars block_secrets = field_.random(some.rows);
      field_.reveal_powers(block_secrets, record_.public_values);
      field_.reveal(field_.multiply(field_.dot(u_, some), field_.negated_inverses(block_secrets)), block_xs_);
      done += some.rows;
      blocks_left_ -= some.rows;
    }
  }

  void finish() override {
    for (const Bytes* list : {&block_xs_, &symbol_xs_})
      record_.public_values.insert(record_.public_values.end(), list->begin(), list->end());
  }

 private:
  // A uniform x makes u = x a uniform, and needs no division.
  void start_generation() {
    const secret::Scalars x = field_.random(record_.layout.symbols);
    field_.reveal(x, symbol_xs_);
    u_ = field_.multiply(x, symbol_secrets_);
    blocks_left_ = record_.layout.blocks;
  }

  secret::Scalars u_;  // at the symbols' places
  std::size_t blocks_left_ = 0;
  Bytes block_xs_, symbol_xs_;
};

std::size_t bytes_of_xs(const Layout& layout, const CodingRing& ring) {
  return (layout.total_blocks() + layout.generations() * layout.symbols) * ring.symbol_limit().bytes().size();
}

class ZhaoVerifier final : public GroupVerifier {
 public:
  ZhaoVerifier(const ManifestRecord& record, const Setting& setting)
      : GroupVerifier(record, setting, BlockElements::kKeys, bytes_of_xs(record.layout, *setting.ring)),
        width_(ring_.symbol_limit().bytes().size()),
        xs_(ByteView(record.public_values).last(bytes_of_xs(layout_, ring_))) {
    for (std::size_t generation = 0; generation < layout_.generations(); ++generation) {
      const auto refuse = [&](const char* why) {
        throw ManifestError("the manifest's vector for generation " + std::to_string(generation) + why);
      };
      const OwnedMatrices symbols = unpacked(symbol_xs(generation), width_, {layout_.symbols, 1, 1});
      const OwnedMatrices blocks = unpacked(block_xs(generation), width_, {layout_.blocks_in(generation), 1, 1});
      if (first_not_below(symbols.all_words(), ring_.symbol_limit()) ||
          first_not_below(blocks.all_words(), ring_.symbol_limit()))
        refuse(" is out of range");
      for (std::size_t j = 0; j < symbols.count; ++j) {
        if (is_zero(symbols.row(j, 0))) refuse(" has a zero, which would leave a symbol unchecked");
      }
    }
  }

  std::vector<bool> judge(Device device, const Claims& claims) override {
    const OwnedMatrices symbols = scaled(device, claims, claims.payloads, &ZhaoVerifier::symbol_xs);
    const OwnedMatrices blocks = scaled(device, claims, claims.coefficients, &ZhaoVerifier::block_xs);
    negate(blocks);
    return sides_agree(device, claims, sum_of_terms(device, ring_, claims, symbols), blocks);
  }

 private:
  [[nodiscard]] ByteView block_xs(std::size_t generation) const { return layout_.entries_of(generation, xs_, width_); }
  [[nodiscard]] ByteView symbol_xs(std::size_t generation) const {
    return xs_.subspan((layout_.total_blocks() + generation * layout_.symbols) * width_, layout_.symbols * width_);
  }

  // Each term's row times its generation's x, place by place.
  OwnedMatrices scaled(Device device, const Claims& claims, const Matrices& rows,
                       ByteView (ZhaoVerifier::*xs_of)(std::size_t) const) const {
    const OwnedMatrices xs = OwnedMatrices::zeros(rows, rows.bits);
    for (std::size_t term = 0; term < rows.rows; ++term)
      unpack((this->*xs_of)(claims.terms[term].generation), width_, xs.at(0, term), xs.words);
    OwnedMatrices products = OwnedMatrices::on_host(rows, rows.bits);
    device.backend().elementwise(Operation::kMultiply, ring_.symbol_limit(), rows.one_by_one(), xs.one_by_one(),
                                 products.one_by_one());
    return products;
  }

  std::size_t width_;
  ByteView xs_;
};

}  // namespace

Scheme zhao_scheme() { return make_scheme<ZhaoPublisher, ZhaoVerifier>("zhao", group_parameters()); }

}  // namespace hashweave
