#include "schemes/rsa_scheme.hpp"

#include "base/packing.hpp"

namespace hashweave {
namespace {

// A few long exponents would be one squaring after another. They are cut into pieces, with a further base for each.
constexpr unsigned kPieceBits = 256;
constexpr unsigned kLongestWholeBits = 1024;
constexpr std::size_t kMaxPieces = 4096;

}  // namespace

void hash_to_squares(const Natural& modulus, ByteView prefix, const Matrices& out) {
  const mpz_class n = to_mpz(modulus);
  parallel_for(out.elements(), modulus.bits() * 10, [&](std::size_t i) {
    for (std::uint32_t attempt = 0;; ++attempt) {
      const SecretBytes counters = crypto::frame({static_cast<std::uint32_t>(i), attempt});
      Bytes message(prefix.size() + counters.size());
      std::ranges::copy(counters, std::ranges::copy(prefix, message.begin()).out);
      const mpz_class root = to_mpz(Natural::from_bytes(crypto::hash_to_number(message, modulus.bytes().size())));
      const mpz_class square = root * root % n;
      if (square != 1 && gcd(square, n) == 1) return store(square, out.one_by_one().row(i, 0));
    }
  });
}

unsigned claim_bits(const CodingRing& ring, const Natural& limit) {
  return ring.sum_bits(ring.weight_bits() + 1, limit.bits());
}

SymbolPowers::SymbolPowers(const ManifestRecord& record, const CodingRing& ring, const char* label)
    : modulus_(record.modulus),
      label_(label),
      symbols_(record.layout.used_symbols()),
      exponent_bits_(claim_bits(ring, ring.symbol_limit())),
      pieces_(divide_up(exponent_bits_, kPieceBits)) {
  if (8 * record.layout.symbol_bytes <= kLongestWholeBits || symbols_ * pieces_ > kMaxPieces) pieces_ = 1;
}

std::shared_ptr<GrowingTable> SymbolPowers::make_table(Backend& backend) const {
  const OwnedMatrices generators = OwnedMatrices::zeros({symbols_, 1, 1}, modulus_.bits());
  if (label_ == nullptr) {
    *generators.data = 2;
  } else {
    hash_to_squares(modulus_, crypto::frame({label_, modulus_.bytes()}), generators);
  }
  const OwnedMatrices bases = OwnedMatrices::on_host({1, 1, symbols_ * pieces_}, modulus_.bits());
  const Natural shift = to_natural(power_of_two(kPieceBits));
  OwnedMatrices shifted = generators;
  for (unsigned piece = 0; piece < pieces_; ++piece) {
    if (piece > 0) shifted = raise_all(backend, modulus_, shifted, shift);
    for (std::size_t j = 0; j < symbols_; ++j)
      std::ranges::copy(shifted.row(j, 0), bases.at(0, 0, j * pieces_ + piece));
  }
  return std::make_shared<GrowingTable>(modulus_, bases, pieces_ == 1 ? exponent_bits_ : kPieceBits, std::nullopt);
}

OwnedMatrices SymbolPowers::operator()(Backend& backend, const Matrices& payloads, std::size_t expected_rows) {
  OwnedMatrices products = OwnedMatrices::on_host({1, payloads.rows, 1}, modulus_.bits());
  const auto table = table_.with([&](auto& kept) { return kept ? kept : kept = make_table(backend); });
  if (pieces_ == 1) {
    table->evaluate(backend, tightened(payloads).column_range(0, symbols_), products, expected_rows);
  } else {
    const OwnedMatrices padded = resized(payloads.column_range(0, symbols_), pieces_ * kPieceBits);
    table->evaluate(backend, Matrices::dense(padded.data, {1, payloads.rows, symbols_ * pieces_}, kPieceBits), products,
                    expected_rows);
  }
  return products;
}

bool squares_agree(const mpz_class& a, const mpz_class& b, const mpz_class& modulus) {
  return (a - b) * (a + b) % modulus == 0;
}

}  // namespace hashweave
