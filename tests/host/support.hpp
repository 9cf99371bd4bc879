#pragma once

#include <gtest/gtest.h>

#include "base/gmp.hpp"
#include "compute/backend.hpp"
#include "hashweave/hashweave.hpp"

// Without GMP's C++ library there is no operator<< for GoogleTest to use.
inline void PrintTo(const mpz_class& value, std::ostream* out) { *out << "0x" << value.get_str(16); }

namespace hashweave::testing {

/// The devices under test: those in HASHWEAVE_TEST_DEVICES, which must all exist, or else all that are here.
std::vector<std::string> device_names();

/// As device_names(), with "cpu" replaced by each set of kernels that can run here and by the models of IFMA and VNNI.
std::vector<std::string> backend_names();
Backend& backend_named(const std::string& name);

std::string test_name(const ::testing::TestParamInfo<std::string>& info);

/// Seeded numbers that favour the edges, and long runs of equal bits, which is where carries go wrong.
class Numbers {
 public:
  explicit Numbers(unsigned long seed);
  Numbers(const Numbers&) = delete;
  Numbers& operator=(const Numbers&) = delete;
  ~Numbers() { gmp_randclear(state_); }

  mpz_class uniform(const mpz_class& bound);
  mpz_class awkward(const mpz_class& bound);
  /// In host memory, with `bits` as the width of an element.
  OwnedMatrices matrices(Extent extent, const mpz_class& bound, unsigned bits);
  Bytes bytes(std::size_t count);

 private:
  gmp_randstate_t state_{};
};

mpz_class prime_above(const mpz_class& value);
mpz_class prime_below(mpz_class value);
mpz_class power_mod(const mpz_class& base, const mpz_class& exponent, const mpz_class& modulus);

inline mpz_class entry(const Matrices& view, std::size_t matrix, std::size_t row, std::size_t column) {
  return to_mpz(view.element(matrix, row, column));
}

/// Of a dense view.
OwnedMatrices copy_of(const Matrices& view);

/// A group small enough to code quickly on any device: an order of 257 bits in a modulus of 320.
const Group& small_group();

}  // namespace hashweave::testing
