#pragma once

#include <vector>

#include "base/gmp.hpp"
#include "base/matrices.hpp"

namespace hashweave::reference {

/// Many numbers of one width. GMP ends the process when it runs out of memory, so they are not kept in its memory.
class NumberList {
 public:
  NumberList(std::size_t count, std::size_t words)
      : limbs_each_(divide_up(words * sizeof(Word), sizeof(mp_limb_t))), limbs_(count * limbs_each_) {}

  /// For GMP to read. It is valid until the number is set again.
  [[nodiscard]] __mpz_struct view(std::size_t index) const {
    __mpz_struct number;
    mpz_roinit_n(&number, &limbs_[index * limbs_each_], static_cast<mp_size_t>(limbs_each_));
    return number;
  }
  [[nodiscard]] mpz_class get(std::size_t index) const {
    const __mpz_struct number = view(index);
    return mpz_class(&number);
  }
  /// The value must be non-negative and fit.
  void set(std::size_t index, const mpz_class& value) {
    for (std::size_t i = 0; i < limbs_each_; ++i)
      limbs_[index * limbs_each_ + i] = mpz_getlimbn(value.get_mpz_t(), static_cast<mp_size_t>(i));
  }

 private:
  std::size_t limbs_each_;
  std::vector<mp_limb_t> limbs_;
};

}  // namespace hashweave::reference
