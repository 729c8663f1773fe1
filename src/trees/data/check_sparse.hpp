#pragma once
#include "twinfold/trees/sparse.hpp"

namespace twinfold::trees {

/// Throws usage_error unless the arrays fit each other, so that no later read strays.
void check_structure(const sparse_matrix_view& cells);

}  // namespace twinfold::trees
