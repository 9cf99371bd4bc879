// Backend operations on a set of kernels. Each spreads its work over threads.
#pragma once

#include <functional>

#include "compute/powers.hpp"
#include "cpu/kernels.hpp"

namespace hashweave::cpu {

void product(const Kernels& kernels, const Natural& modulus, const Matrices& left, const Matrices& right,
             const Matrices& out, bool accumulate);

/// Nearly all of its work goes to backend.product().
void eliminate(Backend& backend, const Natural& modulus, const Matrices& tableaus, std::span<std::int32_t> pivots,
               const Matrices& pivot_products);

void find_pivots(Backend& backend, const Natural& modulus, const Matrices& tableaus, std::span<std::int32_t> pivots,
                 const Matrices& pivot_products);

/// With fewer matrices than threads, the products inside each use the threads instead.
void for_each_tableau(const Matrices& tableaus, const std::function<void(std::size_t)>& visit);

/// Up to this length, the cost of each call to GMP outweighs its faster arithmetic.
inline constexpr unsigned kMaxNarrowBits = 512;

/// As Backend::product and Backend::eliminate or find_pivots, without vectors.
void product_singly(const Natural& modulus, const Matrices& left, const Matrices& right, const Matrices& out,
                    bool accumulate);
void eliminate_singly(Goal goal, const Natural& modulus, const Matrices& tableaus, std::span<std::int32_t> pivots,
                      const Matrices& pivot_products);

void elementwise(const Kernels& kernels, Operation operation, const Natural& modulus, const Matrices& a,
                 const Matrices& b, const Matrices& out);

/// As Backend::power. It cannot be interrupted within a power.
void power_singly(const Natural& modulus, const Matrices& bases, const Matrices& exponents, const Matrices& out);
void multiply_integers(const Matrices& a, const Matrices& b, const Matrices& out);
void divide_integers(const Matrices& numbers, const Matrices& divisors, const Matrices& quotients);

enum class Reduction : std::uint8_t { kMontgomeryIfOdd, kBarrett };

std::unique_ptr<ChainEngine> make_engine(const Kernels& kernels, const Natural& modulus,
                                         Reduction reduction = Reduction::kMontgomeryIfOdd);
/// For an odd modulus.
std::unique_ptr<ChainEngine> make_scalar_engine(const Natural& modulus);
std::unique_ptr<ChainEngine> make_curve_engine(const Kernels& kernels);
void map_to_curve(const Kernels& kernels, const Matrices& uniform, const Matrices& encodings);
std::optional<std::size_t> first_invalid_point(const Kernels& kernels, const Matrices& encodings);

}  // namespace hashweave::cpu
