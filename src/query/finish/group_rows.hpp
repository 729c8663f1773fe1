// Puts the groups in the order that was asked for, and makes rows of them.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "query/bind/row_order.hpp"
#include "query/finish/aggregate_reader.hpp"
#include "query/report_body.hpp"

namespace twinfold::detail {

struct row_maker {
  group_format format;
  std::vector<shared_reader> aggregates;
  std::optional<unsigned> places;
  std::vector<pick_lanes> picks = {};  ///< All that the entries have.

  void add_row(group_entries group, row_buffer& out) const;
};

/// `missing` is as for `is_among_markers`.
table_parts group_rows(group_set groups, const row_maker& rows, const row_order& order,
                       const std::string& missing, const run_scope& scope);

}  // namespace twinfold::detail
