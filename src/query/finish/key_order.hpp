#pragma once
#include <cstdint>
#include <string>
#include <vector>

#include "core/byte_buffer.hpp"
#include "engine/group_set.hpp"
#include "query/finish/key_cells.hpp"

namespace twinfold::detail {

/// Orders by each key column in turn: as numbers where all its cells are numbers or missing, and
/// otherwise by bytes.
class group_order {
 public:
  /// Takes a pass over the groups. `missing` is as for `is_among_markers`.
  group_order(const group_set& groups, std::uint32_t key_columns, std::string missing,
              const run_scope& scope);

  /// A `sort_key_writer`.
  void operator()(const word* entry, byte_buffer& key) const;

  /// Appends one column's part of that key. Returns false for a number that is missing.
  bool append_column(const word* entry, std::size_t column, byte_buffer& key) const;

 private:
  group_format format_;
  std::string missing_;
  std::vector<std::uint8_t> is_numeric_;
};

}  // namespace twinfold::detail
