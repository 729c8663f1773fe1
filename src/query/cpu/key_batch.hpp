// Writes the group keys of some rows, a column at a time.
#pragma once
#include <span>

#include "query/expr/group_key.hpp"

namespace twinfold::cpu {

using row_list = std::span<const std::uint32_t>;

// Both throw batch_has_fault.
void measure_keys(const detail::key_encoder& encoder, const detail::column_batch& batch,
                  row_list rows, std::size_t* sizes);
/// Each key goes to its cursor, which moves past it. A word after each may be overwritten.
void write_keys(const detail::key_encoder& encoder, const detail::column_batch& batch,
                row_list rows, char** cursors);

}  // namespace twinfold::cpu
