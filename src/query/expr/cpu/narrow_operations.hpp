// The operations that have loops of their own for narrow vectors. Bounds show beforehand that
// nothing can overflow, so no row is checked.
#pragma once
#include <optional>
#include <span>

#include "query/expr/cpu/value_vector.hpp"
#include "query/expr/node.hpp"

namespace twinfold::expr {

/// Nothing where the operation has no such loop, or its result may not be narrow. All operands are.
std::optional<value_vector> apply_narrow(const node& step, std::span<const value_vector> operands,
                                         std::size_t rows, vector_space& space);

/// Writes the nearest doubles, or NaN, and returns true, if both operands are exact as doubles.
bool divide_narrow(const value_vector& a, const value_vector& b, std::size_t rows,
                   double* quotients);

/// The same values, narrow if they all can be.
value_vector narrowed(const value* cells, std::size_t rows, vector_space& space);

}  // namespace twinfold::expr
