// What the kernels need prepared for them.
#pragma once

#include <new>

#include "algebra/gmp.hpp"
#include "cpu/kernels.hpp"

namespace hashweave::cpu {

inline std::vector<std::uint64_t> to_limbs(const mpz_class& value, unsigned bits, unsigned count) {
  assert(mpz_sizeinbase(value.get_mpz_t(), 2) <= std::size_t{bits} * count);
  std::vector<std::uint64_t> limbs(count);
  mpz_export(limbs.data(), nullptr, -1, sizeof(std::uint64_t), 0, 64 - bits, value.get_mpz_t());
  return limbs;
}

/// Aligned memory for one kernel call, not initialised.
class Scratch {
 public:
  explicit Scratch(std::size_t bytes) : memory_(::operator new(bytes, kAlignment)) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { ::operator delete(memory_, kAlignment); }

  [[nodiscard]] void* get() const { return memory_; }

 private:
  static constexpr std::align_val_t kAlignment{kScratchAlignment};
  void* memory_;
};

}  // namespace hashweave::cpu
