#pragma once
#include "engine/group_set.hpp"
#include "query/bind/group_query.hpp"

namespace twinfold::detail {

/// The same entries with null in each key from `first` to `end`. A group's states and attachments
/// are all that is known of its rows, so these finish as true aggregates of coarser groups.
group_set roll_up(const group_set& groups, std::size_t first, std::size_t end,
                  const group_query& query, const run_scope& scope);

/// The cells from `first` to `end` of a group key, with their headers.
inline bytes cells_of_key(bytes key, std::size_t first, std::size_t end,
                          std::span<const key_column> keys) {
  key_reader reader{key.data()};
  for (std::size_t i = 0; i < first; ++i) reader.take(keys[i].is_text);
  const char* const start = reader.next;
  for (std::size_t i = first; i < end; ++i) reader.take(keys[i].is_text);
  return {start, static_cast<std::size_t>(reader.next - start)};
}

/// The cells of those keys, where all are null.
std::string null_cells(std::span<const key_column> keys);

}  // namespace twinfold::detail
