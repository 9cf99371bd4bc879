#include <mutex>

#include "arrays/array_access.hpp"
#include "base/crypto.hpp"
#include "base/gmp.hpp"
#include "base/packing.hpp"
#include "base/philox.hpp"
#include "base/threads.hpp"
#include "hashweave/error.hpp"

namespace hashweave {

struct Zmod::Modulus {
  explicit Modulus(Natural number) : value(std::move(number)) {}

  Natural value;
  std::once_flag tested;
  bool prime = false;
};

namespace {

// GMP runs the Baillie-PSW test, which no known composite passes, and one Miller-Rabin round for each past 24.
constexpr int kPrimalityRounds = 25;
constexpr std::size_t kElementsBetweenInterrupts = 1 << 16;

Array checked_upload(const Zmod& ring, const Shape& shape, const OwnedMatrices& numbers) {
  if (const auto position = first_not_below(numbers.all_words(), ring.modulus()))
    throw_out_of_range(ring, *position, shape);
  return ArrayAccess::upload(ring, shape, numbers);
}

Array constant(const Zmod& ring, Natural value) { return ring({&value, 1}, {}); }

}  // namespace

Zmod::Zmod(Natural modulus, Device device) : modulus_(std::make_shared<Modulus>(std::move(modulus))), device_(device) {
  const unsigned bits = modulus_->value.bits();
  if (bits < 2) throw InputError("a modulus must be at least 2");
  if (bits > kMaxModulusBits) {
    throw InputError("a modulus may have up to " + std::to_string(kMaxModulusBits) + " bits, not " +
                     std::to_string(bits));
  }
}

Zmod::Zmod(KnownPrime /*tag*/, Natural modulus, Device device) : Zmod(std::move(modulus), device) {
  std::call_once(modulus_->tested, [&] { modulus_->prime = true; });
}

GF::GF(Natural order, Device device) : Zmod(std::move(order), device) {
  if (!is_field()) throw InputError("a field's order must be prime, and " + describe(*this) + " is not");
}

const Natural& Zmod::modulus() const { return modulus_->value; }

bool Zmod::is_field() const {
  std::call_once(modulus_->tested,
                 [&] { modulus_->prime = mpz_probab_prime_p(to_mpz(modulus()).get_mpz_t(), kPrimalityRounds) != 0; });
  return modulus_->prime;
}

Zmod Zmod::on(Device device) const {
  Zmod moved = *this;
  moved.device_ = device;
  return moved;
}

Array Zmod::operator()(std::span<const Natural> values, const Shape& shape) const {
  if (values.size() != element_count(shape)) {
    throw InputError(std::to_string(values.size()) + " values do not fill shape " + describe(shape));
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i].words().size() > element_words()) throw_out_of_range(*this, i, shape);
  }
  return checked_upload(*this, shape, to_matrices(values, {1, 1, values.size()}, modulus().bits()));
}

Array Zmod::from_bytes(ByteView buffer, const Shape& shape) const {
  const std::size_t count = element_count(shape);
  if (count == 0 ? !buffer.empty() : buffer.empty() || buffer.size() % count != 0) {
    throw InputError(std::to_string(buffer.size()) + " bytes do not divide evenly among the elements of shape " +
                     describe(shape));
  }
  const OwnedMatrices numbers = OwnedMatrices::on_host({1, 1, count}, modulus().bits());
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

Array Zmod::view(Word* first, const Shape& shape, const MemoryOptions& options) const {
  if (!options.strides.empty() && options.strides.size() != shape.size())
    throw InputError("each dimension needs one stride");
  if (element_count(shape) > 0 &&
      (reinterpret_cast<std::uintptr_t>(first) % sizeof(Word) != 0 || !device_.backend().can_address(first))) {
    throw InputError("the memory must be aligned to 4 bytes and lie on " + device_.name());
  }
  Array array = ArrayAccess::wrap(*this, first, shape, options);
  (void)array.share(options.stream);
  ArrayAccess::operand(array);
  return array;
}

Array Zmod::zeros(const Shape& shape) const { return constant(*this, 0).broadcast_to(shape).copy(); }

Array Zmod::identity(std::size_t size) const {
  Array matrix = zeros({size, size});
  matrix.reshape({size * size}).slice(0, {0, size, static_cast<std::ptrdiff_t>(size + 1)}).assign(constant(*this, 1));
  return matrix;
}

Array Zmod::random(const Shape& shape, std::optional<std::uint64_t> seed, std::optional<unsigned> bits) const {
  if (bits == 0U) throw InputError("bits must be at least 1");
  const unsigned drawn_bits = std::min(bits.value_or(modulus().bits()), modulus().bits());
  const unsigned drawn_words = words_for(drawn_bits);
  const Word top_mask = ~Word{0} >> (drawn_words * kWordBits - drawn_bits);
  const OwnedMatrices numbers = OwnedMatrices::on_host({1, 1, element_count(shape)}, modulus().bits());
  Philox stream(seed ? *seed : crypto::random_seed());
  for (std::size_t i = 0; i < numbers.columns; ++i) {
    if (i % kElementsBetweenInterrupts == 0) check_interrupt();
    const std::span<Word> element = numbers.element(0, 0, i);
    std::ranges::fill(element.subspan(drawn_words), 0);
    // By rejection, which keeps at least half of the draws.
    do {
      std::generate_n(element.begin(), drawn_words, std::ref(stream));
      element[drawn_words - 1] &= top_mask;
    } while (!is_less(element, modulus().words()));
  }
  return ArrayAccess::upload(*this, shape, numbers);
}

}  // namespace hashweave
