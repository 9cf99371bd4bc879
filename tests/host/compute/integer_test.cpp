// Coding over the integers: products, exact solving, and the secret prime.
#include "base/packing.hpp"
#include "coding/receiver_state.hpp"
#include "compute/integer_matrices.hpp"
#include "format/packet_writer.hpp"
#include "support.hpp"

namespace hashweave::testing {
namespace {

TEST(Integers, ProductsOfAnyWidth) {
  Numbers numbers(13);
  for (const unsigned left_bits : {1, 8, 64, 65, 310}) {
    for (const unsigned right_bits : {1, 56, 256, 20'000}) {
      const std::size_t columns = right_bits > 1000 ? 2 : 70;
      const OwnedMatrices left = numbers.matrices({2, 3, 5}, power_of_two(left_bits), left_bits);
      const OwnedMatrices right = numbers.matrices({2, 5, columns}, power_of_two(right_bits), right_bits);
      const OwnedMatrices out = OwnedMatrices::on_host({2, 3, columns}, left_bits + right_bits + 3);
      integer_product(left, right, out);
      for (std::size_t i = 0; i < out.elements(); ++i) {
        const std::size_t m = i / columns / 3;
        mpz_class sum;
        for (std::size_t k = 0; k < 5; ++k) sum += entry(left, m, i / columns % 3, k) * entry(right, m, k, i % columns);
        ASSERT_EQ(entry(out, 0, 0, i), sum) << left_bits << " by " << right_bits << " bits";
      }
    }
  }
}

TEST(Integers, N7DeterminantThreeIsSolvedExactlyAndAnInconsistentSideIsNot) {
  Numbers numbers(14);
  const OwnedMatrices left = to_matrices(std::vector<Natural>{2, 1, 1, 2}, {1, 2, 2}, 2);
  for (const mpz_class& p : {mpz_class(7), prime_below(power_of_two(61)), prime_below(power_of_two(310))}) {
    const mpz_class third = modular_inverse(3, p);
    const Natural diagonal = to_natural(2 * third % p);
    const Natural other = to_natural(p - third);
    const OwnedMatrices inverse =
        to_matrices(std::vector{diagonal, other, other, diagonal}, left, to_natural(p).bits());
    for (const unsigned bits : {8, 256, 1000}) {
      const OwnedMatrices blocks = numbers.matrices({1, 2, 4}, power_of_two(bits), bits);
      const OwnedMatrices right = OwnedMatrices::on_host(blocks, bits + 3);
      const OwnedMatrices found = OwnedMatrices::on_host(blocks, bits);
      integer_product(left, blocks, right);
      ASSERT_TRUE(solve_exactly(Device("cpu").backend(), to_natural(p), inverse, left, right, found));
      EXPECT_EQ(to_naturals(found), to_naturals(blocks));
      *right.at(0, 1, 2) ^= 1;
      EXPECT_FALSE(solve_exactly(Device("cpu").backend(), to_natural(p), inverse, left, right, found));
    }
  }
}

struct OpenDecoder : Decoder {
  explicit OpenDecoder(const Manifest& manifest) : Decoder(manifest, "cpu") {}
  [[nodiscard]] Natural& prime() const { return state().prime; }
};

TEST(Integers, N6AMultipleOfThePrimeIsCalledDependentAndDecodingGoesOn) {
  const Bytes file{3, 5};
  const Manifest manifest = publish(Source::memory(file), {.scheme = "hn",
                                                           .blocks = 2,
                                                           .symbols = 1,
                                                           .device = "cpu",
                                                           .symbol_bytes = 1,
                                                           .modulus_bits = 256,
                                                           .allow_weak = AllowWeak::kYes});
  const auto packet = [&](Word first, Word second) {
    const std::array<Word, 2> coefficients{first, second};
    const std::array<Word, 1> payload{3 * first + 5 * second};
    Packets packets;
    PacketView view = manifest.state().codec.with_coefficients(0, coefficients, 1);
    view.set_payload(Matrices::dense(payload.data(), {}, kWordBits), 0, 0);
    append_packets(manifest.state().codec, {view}, packets);
    return packets;
  };
  OpenDecoder decoder(manifest);
  EXPECT_GE(decoder.prime().bits(), 62);
  EXPECT_NE(decoder.prime(), OpenDecoder(manifest).prime());
  decoder.prime() = 65'537;
  EXPECT_EQ(decoder.add(packet(1, 0)).front(), Verdict::kAccepted);
  EXPECT_EQ(verify(manifest, packet(0, 65'537), "cpu").front(), Verdict::kAccepted);
  EXPECT_EQ(decoder.add(packet(0, 65'537)).front(), Verdict::kRedundant);
  EXPECT_EQ(decoder.add(packet(7, 9)).front(), Verdict::kAccepted);
  EXPECT_EQ(decoder.read(), file);
}

}  // namespace
}  // namespace hashweave::testing
