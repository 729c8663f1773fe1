// Puts the groups in the order that was asked for, and makes rows of them.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "jobs/query/row_order.hpp"
#include "jobs/report_body.hpp"
#include "jobs/results/aggregate_reader.hpp"

namespace twinfold::detail {

struct row_maker {
  group_format format;
  std::vector<shared_reader> aggregates;
  std::optional<unsigned> places;

  void add_row(group_entries group, row_buffer& out) const;
};

/// `missing` is as for `is_among_markers`. The parts read the memory of `groups`.
table_parts group_rows(const group_set& groups, const row_maker& rows, const row_order& order,
                       const std::string& missing, thread_pool& threads);

}  // namespace twinfold::detail
