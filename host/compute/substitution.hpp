#pragma once

#include "compute/backend.hpp"

namespace hashweave {

/// Applies the exchange steps that made the rows `solved` (see Backend::eliminate) to `rows`, which took no part in
/// them: one matrix product. `pivots` belongs to `solved`. Both are single matrices in host memory.
void substitute(Backend& backend, const Natural& modulus, const Matrices& solved, std::span<const std::int32_t> pivots,
                const Matrices& rows);

}  // namespace hashweave
