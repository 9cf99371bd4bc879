// Backend::multi_power and Backend::tabulate, as Chu, Zhao and Wang describe them.
#pragma once

#include "compute/backend.hpp"

namespace hashweave::reference {

/// One exponentiation a base.
void multi_power(const GroupLaw& law, const Matrices& bases, const Matrices& exponents, const Matrices& out);

/// base^(16^i) for every hexadecimal digit i of an exponent.
std::unique_ptr<PowerTable> tabulate(const GroupLaw& law, const Matrices& bases, unsigned exponent_bits);

}  // namespace hashweave::reference
