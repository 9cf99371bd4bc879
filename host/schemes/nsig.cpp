// The RSA signature of Gennaro, Katz, Krawczyk and Rabin. With X = product of h_i ^ c_i times product of g_j ^ v_j, a
// packet's signature is the smaller of the two values +-X ^ (1 / e) mod N. The h_i are hashed from the manifest's id,
// which covers the content, so no two contents ever share them.
#include "base/packing.hpp"
#include "hashweave/error.hpp"
#include "schemes/rsa_scheme.hpp"

namespace hashweave {
namespace {

constexpr const char* kSymbolLabel = "hashweave/v1/nsig/g";
// A verifier tests e for primality, and pays a squaring for each of its bits.
constexpr std::size_t kMaxNsigSymbolBytes = 512;

// Were e no larger, a packet with all coefficients at their bound could have its payload reduced modulo e.
mpz_class floor_of_e(const Layout& layout, const CodingRing& ring) {
  return (to_mpz(ring.symbol_limit()) - 1) * layout.blocks;
}

// For long symbols, finding e and testing it take a second each. A program tends to keep to one shape.
template <class Result, Result (*Compute)(const mpz_class&)>
Result remembered(const mpz_class& argument) {
  static constinit BriefMutex mutex;
  std::unique_lock lock(mutex);
  static std::pair<mpz_class, Result> latest;
  if (latest.first == argument) return latest.second;
  lock.unlock();
  Result result = Compute(argument);
  lock.lock();
  latest = {argument, result};
  return result;
}

Natural prime_above(const mpz_class& floor) {
  mpz_class candidate = floor | 1;
  for (; mpz_probab_prime_p(candidate.get_mpz_t(), 1) == 0; candidate += 2) check_interrupt();
  return to_natural(candidate);
}

bool is_prime(const mpz_class& number) { return crypto::is_prime(to_natural(number).bytes()); }

void hash_block_bases(const ManifestRecord& record, std::size_t generation, const Matrices& out) {
  const SecretBytes name = crypto::frame({ByteView(record.id), static_cast<std::uint32_t>(generation)});
  hash_to_squares(record.modulus, crypto::frame({"hashweave/v1/nsig/h", record.modulus.bytes(), ByteView(name)}), out);
}

void take_smaller_sign(const mpz_class& modulus, const Matrices& numbers) {
  const Matrices each = numbers.one_by_one();
  for (std::size_t i = 0; i < each.count; ++i) {
    const mpz_class value = to_mpz(each.row(i, 0));
    if (2 * value > modulus) store(modulus - value, each.row(i, 0));
  }
}

class NsigPublisher final : public Publisher {
 public:
  explicit NsigPublisher(const Publishing& job)
      : job_(job),
        expected_blocks_(job.record.layout.total_blocks()),
        e_(remembered<Natural, prime_above>(floor_of_e(job.record.layout, *job.setting.ring))),
        powers_(job.record, *job.setting.ring, kSymbolLabel) {
    std::ranges::copy(e_.bytes(), std::back_inserter(job.record.public_key));
  }

  void add_blocks(const Matrices& blocks) override {
    std::ranges::copy(powers_(job_.device.backend(), blocks, expected_blocks_).all_words(),
                      std::back_inserter(products_));
  }

  void sign() override {
    ManifestRecord& record = job_.record;
    const Layout& layout = record.layout;
    const Matrices products = Matrices::dense(products_.data(), {layout.total_blocks(), 1, 1}, record.modulus.bits());
    if (products.count == 0) return;
    const OwnedMatrices bases = OwnedMatrices::on_host(products, products.bits);
    for (std::size_t generation = 0; generation < layout.generations(); ++generation)
      hash_block_bases(record, generation, bases.matrices(generation * layout.blocks, layout.blocks_in(generation)));
    const OwnedMatrices signatures = OwnedMatrices::on_host(products, products.bits);
    job_.device.backend().elementwise(Operation::kMultiply, record.modulus, bases, products, signatures);
    secret::take_roots(job_.key.factors, e_, signatures);
    take_smaller_sign(to_mpz(record.modulus), signatures);
    append_packed(record.block_signatures, signatures, record.modulus.bytes().size());
  }

 private:
  Publishing job_;
  std::size_t expected_blocks_;
  Natural e_;
  SymbolPowers powers_;
  std::vector<Word> products_;  // of each block's symbols' powers
};

class NsigVerifier final : public Verifier {
 public:
  NsigVerifier(const ManifestRecord& record, const Setting& setting)
      : record_(record),
        ring_(*setting.ring),
        modulus_(to_mpz(record.modulus)),
        e_(Natural::from_bytes(ByteView(record.public_key).subspan(1))),
        powers_(record, ring_, kSymbolLabel),
        bases_(record.modulus, record.layout, claim_bits(ring_, ring_.coefficient_limit()),
               std::bind_front(hash_block_bases, std::cref(record))) {
    require_entries(record.public_key, 1 + e_.bytes().size(), 1, "public key");
    require_entries(record.public_values, 0, 1, "public values");
    const mpz_class floor = floor_of_e(record.layout, ring_);
    if (to_mpz(e_) <= floor) throw ManifestError("the manifest's exponent e is too small for its shape and depth");
    if (to_mpz(e_) > floor << 64) throw ManifestError("the manifest's exponent e is needlessly large");
    if (!remembered<bool, is_prime>(to_mpz(e_))) throw ManifestError("the manifest's exponent e is not prime");
  }

  std::vector<bool> judge(Device device, const Claims& claims) override {
    Backend& backend = device.backend();
    const OwnedMatrices symbols = powers_(backend, sum_of_terms(device, ring_, claims, claims.payloads));
    const OwnedMatrices blocks = bases_.products(backend, claims, claims.coefficients);
    const OwnedMatrices raised = raise_all(backend, record_.modulus, claims.signatures, e_);
    std::vector<bool> verdicts(claims.size());
    for (std::size_t i = 0; i < verdicts.size(); ++i) {
      const mpz_class product = to_mpz(symbols.row(0, i)) * to_mpz(blocks.row(0, i)) % modulus_;
      verdicts[i] = squares_agree(to_mpz(raised.row(i, 0)), product, modulus_);
    }
    return verdicts;
  }

  [[nodiscard]] std::size_t signature_bytes() const override { return record_.modulus.bytes().size(); }

  std::vector<bool> screen(const Matrices& signatures) override {
    std::vector<bool> fit(signatures.rows);
    for (std::size_t i = 0; i < fit.size(); ++i)
      fit[i] = !is_zero(signatures.row(0, i)) && 2 * to_mpz(signatures.row(0, i)) < modulus_;
    return fit;
  }

  void combine(Device device, const Matrices& weights, const Matrices& signatures, const Matrices& out) override {
    const OwnedMatrices dense = resized(signatures, record_.modulus.bits());
    device.backend().multi_power(record_.modulus, Matrices::dense(dense.data, {dense.count, 1, dense.rows}, dense.bits),
                                 weights, out);
    take_smaller_sign(modulus_, out);
  }

 private:
  const ManifestRecord& record_;
  const CodingRing& ring_;
  mpz_class modulus_;
  Natural e_;
  SymbolPowers powers_;
  BlockBases bases_;
};

}  // namespace

Scheme nsig_scheme() { return make_scheme<NsigPublisher, NsigVerifier>("nsig", rsa_parameters(kMaxNsigSymbolBytes)); }

}  // namespace hashweave
