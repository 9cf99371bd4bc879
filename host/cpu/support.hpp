// What the kernels need prepared for them.
#pragma once

#include "base/gmp.hpp"
#include "base/memory.hpp"
#include "cpu/kernels.hpp"

namespace hashweave::cpu {

inline std::vector<std::uint64_t> to_limbs(const mpz_class& value, unsigned bits, unsigned count) {
  assert(mpz_sizeinbase(value.get_mpz_t(), 2) <= std::size_t{bits} * count);
  std::vector<std::uint64_t> limbs(count);
  mpz_export(limbs.data(), nullptr, -1, sizeof(std::uint64_t), 0, 64 - bits, value.get_mpz_t());
  return limbs;
}

/// Memory for kernel calls, not initialised.
inline std::shared_ptr<void> make_scratch(std::size_t bytes) { return allocate_words(bytes / sizeof(Word) + 1); }

}  // namespace hashweave::cpu
