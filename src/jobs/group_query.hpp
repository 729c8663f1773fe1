#pragma once
#include <vector>

#include "io/table_writer.hpp"
#include "jobs/group_job.hpp"
#include "jobs/group_totals.hpp"

namespace twinfold::detail {

/// What `group_options` come to, once their column names are looked up in a table.
struct group_query {
  table_input rows;  ///< With the columns that `job` expects.
  group_job job;
  std::vector<output_column> columns;
  std::vector<aggregate_reader> aggregates;
};

group_query resolve_query(const table_input& table, const group_options& options);

}  // namespace twinfold::detail
