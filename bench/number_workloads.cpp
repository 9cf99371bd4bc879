// A sample of each result, spread over the batch, is computed again on the reference device.
#include <algorithm>

#include "bench/workloads.hpp"

namespace hashweave::bench {
namespace {

constexpr std::size_t kSamples = 16;
constexpr std::size_t kMinCount = 64;
constexpr std::size_t kMaxCount = std::size_t{1} << 20;

enum class Parity : Word { kEven, kOdd };

// Of exactly so many bits.
Zmod random_ring(unsigned bits, Parity parity, Device device) {
  std::vector<Word> words((bits + kWordBits - 1) / kWordBits);
  const Word top = Word{1} << (bits - 1) % kWordBits;
  words.back() = top;
  const Natural low = Zmod(Natural::from_words(words), "cpu").random({}).values().front();
  std::ranges::copy(low.words(), words.begin());
  words.back() |= top;
  words.front() = (words.front() & ~Word{1}) | static_cast<Word>(parity);
  return Zmod(Natural::from_words(words), device);
}

std::vector<std::uint64_t> sample_positions(std::size_t count) {
  std::vector<std::uint64_t> positions;
  for (std::size_t i = 0; i < kSamples; ++i) positions.push_back(i * (count - 1) / (kSamples - 1));
  return positions;
}

Array sample(const Array& array) { return array.take(sample_positions(array.size()), {kSamples}).to("reference"); }

std::vector<Natural> sample(const std::vector<Natural>& numbers) {
  std::vector<Natural> chosen;
  for (const std::uint64_t position : sample_positions(numbers.size())) chosen.push_back(numbers[position]);
  return chosen;
}

Operation on_numbers(std::string name, Parity parity,
                     const std::function<Maker(const Zmod&, const Options&)>& prepare) {
  return {std::move(name), "numbers", kMinCount, kMaxCount, [=](const Options& options, const Group&, Device device) {
            return prepare(random_ring(options.bits, parity, device), options);
          }};
}

// For an operation that takes two random arrays.
Operation binary(std::string name, Parity parity, Array (*operation)(const Array&, const Array&)) {
  return on_numbers(std::move(name), parity, [=](const Zmod& ring, const Options&) -> Maker {
    return [=](std::size_t count) {
      const Array a = ring.random({count});
      const Array b = ring.random({count});
      return make_workload(
          count * ring.element_bytes(), [=] { return operation(a, b); },
          [=](const Array& result) { return sample(result) == operation(sample(a), sample(b)); });
    };
  });
}

Maker reciprocals(const Zmod& ring, const Options& /*options*/) {
  // Powers of 2 are units of any odd modulus, and look random.
  const FixedBase two(ring(std::array<Natural, 1>{2}, {}));
  const Zmod exponents(UINT32_MAX, ring.device());
  return [=](std::size_t count) {
    const Array units = two.powers(exponents.random({count}));
    return make_workload(
        count * ring.element_bytes(), [=] { return inverse(units); },
        [=](const Array& result) {
          return (sample(result) * sample(units)).values() == std::vector<Natural>(kSamples, 1);
        });
  };
}

Maker fixed_powers(const Zmod& ring, const Options& options) {
  const FixedBase table(ring.random({}), {.expected = options.table_blocks});
  (void)table.powers(ring.random({}));  // builds the table
  return [=](std::size_t count) {
    const Array exponents = ring.random({count});
    return make_workload(
        count * ring.element_bytes(), [=] { return table.powers(exponents); },
        [=](const Array& result) { return sample(result) == pow(table.bases().to("reference"), sample(exponents)); });
  };
}

Maker integer_products(const Zmod& ring, const Options& /*options*/) {
  return [=](std::size_t count) {
    const std::vector<Natural> xs = ring.random({count}).values();
    const std::vector<Natural> ys = ring.random({count}).values();
    return make_workload(
        2 * count * ring.element_bytes(), [=] { return mp::mul(xs, ys, ring.device()); },
        [=](const std::vector<Natural>& result) {
          return sample(result) == mp::mul(sample(xs), sample(ys), "reference");
        });
  };
}

Maker integer_quotients(const Zmod& ring, const Options& /*options*/) {
  return [=](std::size_t count) {
    const std::vector<Natural> xs = mp::mul(ring.random({count}).values(), ring.random({count}).values(), "cpu");
    std::vector<Natural> ys = ring.random({count}).values();
    std::ranges::replace(ys, Natural(0), Natural(1));
    return make_workload(
        2 * count * ring.element_bytes(), [=] { return mp::divmod(xs, ys, ring.device()); },
        [=](const mp::Division& result) {
          const mp::Division expected = mp::divmod(sample(xs), sample(ys), "reference");
          return sample(result.quotients) == expected.quotients && sample(result.remainders) == expected.remainders;
        });
  };
}

}  // namespace

std::vector<Operation> number_operations() {
  const auto multiply = [](const Array& a, const Array& b) { return a * b; };
  const auto power = [](const Array& a, const Array& b) { return pow(a, b); };
  return {binary("add", Parity::kOdd, [](const Array& a, const Array& b) { return a + b; }),
          binary("subtract", Parity::kOdd, [](const Array& a, const Array& b) { return a - b; }),
          binary("negate", Parity::kOdd, [](const Array& a, const Array&) { return -a; }),
          binary("multiply", Parity::kOdd, multiply),
          binary("multiply-even", Parity::kEven, multiply),
          on_numbers("reciprocal", Parity::kOdd, reciprocals),
          binary("power", Parity::kOdd, power),
          binary("power-even", Parity::kEven, power),
          on_numbers("fixed-base", Parity::kOdd, fixed_powers),
          on_numbers("mp-mul", Parity::kOdd, integer_products),
          on_numbers("mp-divmod", Parity::kOdd, integer_quotients)};
}

}  // namespace hashweave::bench
