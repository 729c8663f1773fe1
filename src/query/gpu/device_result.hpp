// Finishes and orders a GPU's groups there.
#pragma once
#include "query/finish/result_parts.hpp"
#include "query/gpu/device_groups.hpp"

namespace twinfold::gpu {

/// Takes `groups` over, and sets `group_count`, unless it returns null or throws out_of_memory.
std::unique_ptr<const detail::result_parts> finish_on_device(std::unique_ptr<device_groups>& groups,
                                                             const detail::run_scope& scope,
                                                             std::uint64_t& group_count);

/// Some groups, by their ids.
struct group_list {
  const device_groups& groups;
  const std::uint32_t* ids;
  std::size_t count;
};

// finish_groups.cu
/// Entries with no value, each a finished row.
struct device_entries {
  device_array<word> words;
  device_array<word> starts;  ///< One more than there are entries.
  std::size_t longest = 0;    ///< In words.
};
device_entries write_rows(const group_list& listed, bool with_cells);
/// Whether some cell needs the host's numbers of any length.
bool has_unfinished(const group_list& listed);
/// As `result_parts::convert_on_gpu`.
std::optional<detail::converted_result> write_arrays(
    const group_list& listed, const std::vector<arrow::result_column>& columns);

// order_groups.cu
/// Puts ids in the order of the query's result.
void order_ids(const device_groups& groups, device_array<std::uint32_t>& ids, std::size_t count);

}  // namespace twinfold::gpu
