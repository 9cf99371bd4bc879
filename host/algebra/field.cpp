#include "algebra/array_access.hpp"
#include "algebra/gmp.hpp"
#include "algebra/packing.hpp"
#include "algebra/philox.hpp"
#include "hashweave/error.hpp"
#include "system/crypto.hpp"

namespace hashweave {
namespace {

// GMP runs the Baillie-PSW test, which no known composite passes, and one Miller-Rabin round for each past 24.
constexpr int kPrimalityRounds = 25;

Natural checked_prime(Natural order) {
  if (order.bits() > kMaxModulusBits) {
    throw InputError("a field's order may have up to " + std::to_string(kMaxModulusBits) + " bits, not " +
                     std::to_string(order.bits()));
  }
  if (mpz_probab_prime_p(to_mpz(order).get_mpz_t(), kPrimalityRounds) == 0) {
    throw InputError("a field's order must be prime, and " + order.to_string() + " is not");
  }
  return order;
}

[[noreturn]] void throw_out_of_range(const GF& field, std::size_t position, const Shape& shape) {
  throw InputError("the value" + (shape.empty() ? "" : " at index " + describe_index(position, shape)) +
                   " is not below the order of " + describe(field));
}

Array checked_upload(const GF& field, const Shape& shape, const Matrices& numbers) {
  if (const auto position = first_not_below(numbers.all_words(), field.order()))
    throw_out_of_range(field, *position, shape);
  return ArrayAccess::upload(field, shape, numbers);
}

}  // namespace

GF::GF(Natural order, Device device) : GF(KnownPrime{}, checked_prime(std::move(order)), device) {}

GF::GF(KnownPrime /*tag*/, Natural order, Device device)
    : order_(std::make_shared<const Natural>(std::move(order))), device_(device) {}

GF GF::on(Device device) const {
  GF moved = *this;
  moved.device_ = device;
  return moved;
}

Array GF::operator()(std::span<const Natural> values, const Shape& shape) const {
  if (values.size() != element_count(shape)) {
    throw InputError(std::to_string(values.size()) + " values do not fill shape " + describe(shape));
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i].bits() > order().bits()) throw_out_of_range(*this, i, shape);
  }
  return checked_upload(*this, shape, to_matrices(values, {1, 1, values.size()}, order().bits()));
}

Array GF::from_bytes(ByteView buffer, const Shape& shape) const {
  const std::size_t count = element_count(shape);
  if (count == 0 ? !buffer.empty() : buffer.empty() || buffer.size() % count != 0) {
    throw InputError(std::to_string(buffer.size()) + " bytes do not divide evenly among the elements of shape " +
                     describe(shape));
  }
  const OwnedMatrices numbers = OwnedMatrices::on_host({1, 1, count}, order().bits());
  const std::size_t width = count == 0 ? 1 : buffer.size() / count;
  const std::size_t room = numbers.words * sizeof(Word);
  if (width <= room) {
    unpack(buffer, width, numbers.data, numbers.words);
    return checked_upload(*this, shape, numbers);
  }
  for (std::size_t i = 0; i < count; ++i) {
    const ByteView element = buffer.subspan(i * width, width);
    if (std::ranges::max(element.subspan(room)) != 0) throw_out_of_range(*this, i, shape);
    std::ranges::copy(element.first(room), bytes_of(numbers.element(0, 0, i)).begin());
  }
  return checked_upload(*this, shape, numbers);
}

Array GF::random(const Shape& shape, std::optional<std::uint64_t> seed, std::optional<unsigned> bits) const {
  if (bits == 0U) throw InputError("bits must be at least 1");
  const unsigned drawn_bits = std::min(bits.value_or(order().bits()), order().bits());
  const unsigned drawn_words = words_for(drawn_bits);
  const Word top_mask = ~Word{0} >> (drawn_words * kWordBits - drawn_bits);
  const OwnedMatrices numbers = OwnedMatrices::zeros({1, 1, element_count(shape)}, order().bits());
  Philox stream(seed ? *seed : crypto::random_seed());
  for (std::size_t i = 0; i < numbers.columns; ++i) {
    const std::span<Word> element = numbers.element(0, 0, i);
    // By rejection, which keeps at least half of the draws.
    do {
      std::generate_n(element.begin(), drawn_words, std::ref(stream));
      element[drawn_words - 1] &= top_mask;
    } while (!is_less(element, order().words()));
  }
  return ArrayAccess::upload(*this, shape, numbers);
}

}  // namespace hashweave
