#pragma once

#include "hashweave/array.hpp"

/// Each function takes a matrix, or a stack of them in an array's last two dimensions.
namespace hashweave::linalg {

/// The stacks must have one shape, or one operand must be a single matrix.
Array matmul(const Array& left, const Array& right);

/// Throws SingularMatrixError, with the matrix's index in the stack.
Array inv(const Array& matrices);

/// For each matrix, the rows that are independent of all rows before them. Their count is its rank.
std::vector<std::vector<std::size_t>> independent_rows(const Array& matrices);

}  // namespace hashweave::linalg
