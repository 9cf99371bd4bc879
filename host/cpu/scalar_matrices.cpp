// Matrices too small or too thin to fill vector lanes, a number at a time on GMP's lowest layer.
#include <cstring>

#include "base/gmp.hpp"
#include "base/threads.hpp"
#include "cpu/operations.hpp"

namespace hashweave::cpu {
namespace {

using Limb = mp_limb_t;

// Matrices that share each field inversion, which costs as much as 20 products.
constexpr std::size_t kMatricesInStep = 64;
constexpr std::size_t kTermsPerTask = 4096;

mp_size_t limbs_for(unsigned bits) { return divide_up(bits, GMP_LIMB_BITS); }

class Numbers {
 public:
  Numbers(std::size_t count, mp_size_t limbs) : limbs_(limbs), memory_(count * limbs) {}

  Limb* operator[](std::size_t index) { return &memory_[index * limbs_]; }
  /// The value must fit, though its words need not.
  Limb* load(std::size_t index, std::span<const Word> words) {
    Limb* const number = (*this)[index];
    std::fill_n(number, limbs_, 0);
    std::memcpy(number, words.data(), std::min<std::size_t>(words.size_bytes(), limbs_ * sizeof(Limb)));
    return number;
  }
  /// Sets only the limbs that those words reach.
  Limb* load_low(std::size_t index, const Word* words, unsigned count) {
    Limb* const number = (*this)[index];
    for (unsigned i = 0; i < count; i += 2)
      number[i / 2] = words[i] | (i + 1 < count ? Limb{words[i + 1]} << kWordBits : 0);
    return number;
  }
  void store(std::size_t index, std::span<Word> words) {
    std::memcpy(words.data(), (*this)[index], words.size_bytes());
  }

 private:
  std::size_t limbs_;
  std::vector<Limb> memory_;
};

class Ring {
 public:
  explicit Ring(const Natural& modulus) : limbs_(limbs_for(modulus.bits())), wide_(4, 2 * limbs_ + 2) {
    wide_.load(kModulus, modulus.words());
  }

  [[nodiscard]] mp_size_t limbs() const { return limbs_; }

  /// A sum has room for 2^64 products, and is reduced only when its value is needed.
  [[nodiscard]] mp_size_t sum_limbs() const { return 2 * limbs_ + 1; }

  /// result = a b. They may be the same number.
  void multiply(Limb* result, const Limb* a, const Limb* b) {
    mpn_mul_n(wide_[kSum], a, b, limbs_);
    reduce(result, 2 * limbs_);
  }
  void add_product(Limb* sum, const Limb* a, const Limb* b) {
    mpn_mul_n(wide_[kSum], a, b, limbs_);
    sum[2 * limbs_] += mpn_add_n(sum, sum, wide_[kSum], 2 * limbs_);
  }
  /// Reduces a sum of residues and their products in place.
  Limb* settle(Limb* sum) {
    mp_size_t length = sum_limbs();
    while (length > limbs_ && sum[length - 1] == 0) --length;
    if (length == limbs_ && mpn_cmp(sum, wide_[kModulus], limbs_) < 0) return sum;
    mpn_tdiv_qr(wide_[kSpare], sum, 0, sum, length, wide_[kModulus], limbs_);
    std::fill(sum + limbs_, sum + length, 0);
    return sum;
  }
  /// Of a number that is not zero.
  void negate(Limb* result, const Limb* number) { mpn_sub_n(result, wide_[kModulus], number, limbs_); }

  /// result += the one row of `factors` times `numbers`.
  void add_products(Limb* result, const Matrices& factors, Numbers& numbers) {
    const mp_size_t factor_limbs = std::min(limbs_for(factors.bits), limbs_);
    const mp_size_t length = limbs_ + factor_limbs;
    Limb* const sum = wide_[kSum];
    std::fill_n(std::copy_n(result, limbs_, sum), factor_limbs + 1, 0);
    if (factors.bits <= kWordBits) {
      add_short_products(factors, numbers);
    } else {
      const unsigned factor_words = std::min(words_for(factors.bits), factors.words);
      for (std::size_t term = 0; term < factors.columns; ++term) {
        if (term % kTermsPerTask == kTermsPerTask - 1) check_interrupt();
        mpn_mul(wide_[kSpare], numbers[term], limbs_, wide_.load_low(kFactor, factors.at(0, 0, term), factor_words),
                factor_limbs);
        sum[length] += mpn_add_n(sum, sum, wide_[kSpare], length);
      }
    }
    reduce(result, sum[length] == 0 ? length : length + 1);
  }

 private:
  static constexpr std::size_t kModulus = 0, kSum = 1, kSpare = 2, kFactor = 3;

  // A limb's products are under 2^96, and a run of 2^31 of them and a carry fit 128 bits.
  void add_short_products(const Matrices& factors, Numbers& numbers) {
    Limb* const sum = wide_[kSum];
    for_each_run(factors.columns, std::size_t{1} << 31, [&](std::size_t first, std::size_t count) {
      __uint128_t column = 0;
      for (mp_size_t i = 0; i < limbs_ + 2; ++i, column >>= GMP_LIMB_BITS) {
        for (std::size_t term = first; i < limbs_ && term < first + count; ++term)
          column += __uint128_t{numbers[term][i]} * *factors.at(0, 0, term);
        sum[i] = static_cast<Limb>(column += sum[i]);
      }
    });
  }
  void reduce(Limb* result, mp_size_t length) {
    mpn_tdiv_qr(wide_[kSpare], result, 0, wide_[kSum], length, wide_[kModulus], limbs_);
  }

  mp_size_t limbs_;
  Numbers wide_;
};

/// Takes each exchange step in all its matrices together.
class Lockstep {
 public:
  Lockstep(Goal goal, const Natural& modulus, const Matrices& tableaus, std::span<std::int32_t> pivots)
      : goal_(goal), modulus_(modulus), tableaus_(tableaus), pivots_(pivots) {
    for (std::size_t i = 0; i < tableaus.elements(); ++i) entries_.load(i, words_of(i));
  }

  void run(const Matrices& pivot_products) {
    const bool wants_products = pivot_products.data != nullptr;
    Numbers products(wants_products ? tableaus_.count : 0, ring_.limbs());
    for (std::size_t m = 0; wants_products && m < tableaus_.count; ++m) products[m][0] = 1;
    for (std::size_t row = 0; row < tableaus_.rows; ++row) {
      find_pivots(row);
      if (steps_.empty()) continue;
      if (ring_.limbs() > 16) check_interrupt();
      for (const Step& step : steps_) {
        if (!wants_products) break;
        row == 0 ? void(std::copy_n(step.pivot, ring_.limbs(), products[step.matrix]))
                 : ring_.multiply(products[step.matrix], products[step.matrix], step.pivot);
      }
      if (goal_ == Goal::kPivots && row + 1 == tableaus_.rows) break;
      invert_pivots();
      for (const Step& step : steps_) exchange(step, row);
    }
    for (std::size_t i = 0; goal_ == Goal::kSolution && i < tableaus_.elements(); ++i) {
      ring_.settle(entries_[i]);
      entries_.store(i, words_of(i));
    }
    for (std::size_t m = 0; wants_products && m < tableaus_.count; ++m) products.store(m, pivot_products.row(m, 0));
  }

 private:
  struct Step {
    std::size_t matrix, column;
    Limb* pivot;
  };

  [[nodiscard]] std::span<Word> words_of(std::size_t index) const { return tableaus_.element(0, 0, index); }
  Limb* at(std::size_t matrix, std::size_t row, std::size_t column) {
    return entries_[(matrix * tableaus_.rows + row) * tableaus_.columns + column];
  }

  void find_pivots(std::size_t row) {
    steps_.clear();
    for (std::size_t m = 0; m < tableaus_.count; ++m) {
      const std::span<std::int32_t> own = pivots_.subspan(m * tableaus_.rows, tableaus_.rows);
      for (std::size_t column = 0; lacks_pivot(own[row]) && column < tableaus_.columns; ++column) {
        const auto pivot = static_cast<std::int32_t>(column);
        if (std::ranges::contains(own, pivot) || mpn_zero_p(ring_.settle(at(m, row, column)), ring_.limbs()) != 0)
          continue;
        own[row] = pivot;
        steps_.push_back({m, column, at(m, row, column)});
      }
    }
  }

  // Montgomery's trick, in place: one inversion, and three products for each further pivot.
  void invert_pivots() {
    const mp_size_t limbs = ring_.limbs();
    std::copy_n(steps_.front().pivot, limbs, spare_[0]);
    for (std::size_t i = 1; i < steps_.size(); ++i) ring_.multiply(spare_[i], spare_[i - 1], steps_[i].pivot);
    Limb* const rest = spare_[steps_.size() - 1];
    mpz_t all;
    mpz_invert(inverse_.get_mpz_t(), mpz_roinit_n(all, rest, limbs), prime_.get_mpz_t());
    for (mp_size_t i = 0; i < limbs; ++i) rest[i] = mpz_getlimbn(inverse_.get_mpz_t(), i);
    for (std::size_t i = steps_.size() - 1; i > 0; --i) {
      ring_.multiply(spare_[i - 1], spare_[i - 1], rest);
      ring_.multiply(rest, rest, steps_[i].pivot);
      std::copy_n(spare_[i - 1], limbs, steps_[i].pivot);
    }
    std::copy_n(rest, limbs, steps_.front().pivot);
  }

  // The pivot has been inverted.
  void exchange(const Step& step, std::size_t row) {
    const auto [m, column, inverse] = step;
    ring_.negate(spare_[0], inverse);
    // Later pivots lie in later rows, and in the columns that are still free.
    const bool solving = goal_ == Goal::kSolution;
    const std::span<const std::int32_t> taken = pivots_.subspan(m * tableaus_.rows, row);
    columns_.clear();
    for (std::size_t k = 0; k < tableaus_.columns; ++k) {
      if (k != column && (solving || std::ranges::count(taken, static_cast<std::int32_t>(k)) == 0))
        columns_.push_back(k);
    }
    for (const std::size_t k : columns_) ring_.multiply(at(m, row, k), ring_.settle(at(m, row, k)), spare_[0]);
    for (std::size_t other = solving ? 0 : row + 1; other < tableaus_.rows; ++other) {
      Limb* const weight = at(m, other, column);
      if (other == row || mpn_zero_p(ring_.settle(weight), ring_.limbs()) != 0) continue;
      for (const std::size_t k : columns_) ring_.add_product(at(m, other, k), weight, at(m, row, k));
      if (solving) ring_.multiply(weight, weight, inverse);
    }
  }

  Goal goal_;
  const Natural& modulus_;
  Matrices tableaus_;
  std::span<std::int32_t> pivots_;
  Ring ring_{modulus_};
  Numbers entries_{tableaus_.elements(), ring_.sum_limbs()}, spare_{tableaus_.count, ring_.limbs()};
  mpz_class prime_ = to_mpz(modulus_), inverse_;
  std::vector<Step> steps_;
  std::vector<std::size_t> columns_;
};

}  // namespace

void product_singly(const Natural& modulus, const Matrices& left, const Matrices& right, const Matrices& out,
                    bool accumulate) {
  const mp_size_t limbs = limbs_for(modulus.bits());
  const std::size_t terms = left.columns;
  const std::size_t task_entries = divide_up(kTermsPerTask, terms);
  const std::size_t nanoseconds = task_entries * (terms + 4) * (limbs * limbs_for(left.bits) + 2);
  // Entries are taken column by column, and a task loads each of its columns once.
  const std::size_t step =
      std::max(task_entries, std::min<std::size_t>(out.rows, 256 / (limbs * limbs_for(left.bits)) + 1));
  parallel_for(divide_up(out.elements(), step), nanoseconds * (step / task_entries), [&](std::size_t task) {
    Ring ring(modulus);
    Numbers numbers(terms + 1, limbs);
    for (std::size_t i = task * step; i < std::min(out.elements(), (task + 1) * step); ++i) {
      const std::size_t m = i / out.rows / out.columns;
      const std::size_t column = i / out.rows % out.columns;
      const std::size_t row = i % out.rows;
      for (std::size_t term = 0; (row == 0 || i == task * step) && term < terms; ++term)
        numbers.load(term, right.element(m, term, column));
      const std::span<Word> entry = out.element(m, row, column);
      ring.add_products(numbers.load(terms, entry.first(accumulate ? entry.size() : 0)),
                        left.matrices(m, 1).row_range(row, 1), numbers);
      numbers.store(terms, entry);
    }
  });
}

void eliminate_singly(Goal goal, const Natural& modulus, const Matrices& tableaus, std::span<std::int32_t> pivots,
                      const Matrices& pivot_products) {
  const std::size_t limbs = limbs_for(modulus.bits());
  const std::size_t nanoseconds =
      kMatricesInStep * tableaus.rows * tableaus.rows * tableaus.columns * (2 * limbs * limbs + 30);
  parallel_for(divide_up(tableaus.count, kMatricesInStep), nanoseconds, [&](std::size_t task) {
    const std::size_t first = task * kMatricesInStep;
    const std::size_t count = std::min(kMatricesInStep, tableaus.count - first);
    Lockstep(goal, modulus, tableaus.matrices(first, count),
             pivots.subspan(first * tableaus.rows, count * tableaus.rows))
        .run(pivot_products.data == nullptr ? Matrices{} : pivot_products.matrices(first, count));
  });
}

}  // namespace hashweave::cpu
