#include "compute/powers.hpp"

#include "base/gmp.hpp"

namespace hashweave {
namespace {

using chains::Grid;

constexpr unsigned kMaxPowerWindow = 6;
constexpr unsigned kSegmentBits = 4096;

Grid plain_one(const ChainEngine& engine) { return Grid::line(engine.constants(), 0); }
Grid radix_squared(const ChainEngine& engine) { return Grid::line(engine.constants() + engine.words(), 0); }

unsigned power_window(unsigned exponent_bits) {
  const auto products = [&](unsigned window) { return (1U << window) + exponent_bits / window; };
  unsigned window = 1;
  while (window < kMaxPowerWindow && products(window + 1) < products(window)) ++window;
  return window;
}

}  // namespace

void multiply_pairs(ChainEngine& engine, std::size_t items, const Grid& left, const Grid& right, const Grid& target) {
  engine.run(chains::Pairs{{items, 1, engine.words(), target, engine.words()}, left, right});
}

void set_identity(ChainEngine& engine, std::size_t items, const Grid& target) {
  multiply_pairs(engine, items, radix_squared(engine), plain_one(engine), target);
}

// A long exponent goes in segments, between which the work can be interrupted.
void join_by_horner(ChainEngine& engine, const Grid& factors, unsigned digits, unsigned window,
                    const Matrices& exponents, const Matrices& out) {
  const std::size_t items = out.count * out.rows;
  const unsigned words = engine.words();
  const unsigned segment = kSegmentBits / window;
  const std::shared_ptr<Word> partial = digits > segment ? engine.allocate(items) : nullptr;
  for (Grid resumed;; digits -= segment, resumed = Grid::line(partial.get(), words)) {
    const bool last = digits <= segment;
    const unsigned steps =
        std::min(digits, segment) * (window + 1) - (resumed.data == nullptr ? window + 1 : 0) + (last ? 1 : 0);
    engine.run(chains::Horner{
        {items, steps, words, last ? rows_of(out) : Grid::line(partial.get(), words), last ? out.words : words},
        factors,
        words,
        window,
        digits,
        engine.constants(),
        rows_of(exponents),
        exponents.words,
        resumed});
    if (last) return;
    engine.pause();
  }
}

std::vector<Word> chain_constants(const Natural& modulus, unsigned radix_bits, unsigned words) {
  std::vector<Word> constants(std::size_t{2} * words);
  constants[0] = 1;
  store(power_of_two(std::size_t{2} * radix_bits) % to_mpz(modulus), std::span(constants).subspan(words));
  return constants;
}

std::vector<Word> curve_constants() {
  std::vector<Word> constants(std::size_t{2} * edwards::kPointWords);
  for (const std::size_t y_or_z : {1, 2, 5, 6}) constants[y_or_z * edwards::kElementWords] = 1;
  return constants;
}

void enter_montgomery_form(ChainEngine& engine, const Matrices& numbers, const Grid& target) {
  const Grid source{numbers.data, numbers.words, numbers.columns, numbers.matrix_pitch};
  engine.run(chains::Pairs{
      {numbers.count * numbers.columns, 1, numbers.words, target, engine.words()}, source, radix_squared(engine)});
}

std::size_t power_scratch_numbers(unsigned exponent_bits) { return std::size_t{1} << power_window(exponent_bits); }

void run_powers(ChainEngine& engine, const Matrices& bases, const Matrices& exponents, const Matrices& out) {
  const std::size_t words = engine.words();
  const unsigned window = power_window(exponents.bits);
  const std::size_t entries = std::size_t{1} << window;
  const std::size_t pitch = entries * words;
  const std::shared_ptr<Word> storage = engine.allocate(bases.count * entries);
  Word* const table = storage.get();

  set_identity(engine, bases.count, Grid::line(table, pitch));
  enter_montgomery_form(engine, bases, Grid::line(table + words, pitch));
  for (std::size_t known = 1; known + 1 < entries; known *= 2) {
    const std::size_t fresh = std::min(known, entries - 1 - known);
    multiply_pairs(engine, bases.count * fresh, {table + words, words, fresh, pitch},
                   {table + known * words, 0, fresh, pitch}, {table + (known + 1) * words, words, fresh, pitch});
  }
  join_by_horner(engine, Grid::line(table, pitch), divide_up(exponents.bits, window), window, exponents, out);
}

}  // namespace hashweave
