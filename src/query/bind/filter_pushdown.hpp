// Lets `--where` rule out row groups and folders before they are read.
#pragma once
#include <map>

#include "formats/column_source.hpp"
#include "formats/folders.hpp"
#include "query/expr/row_filter.hpp"
#include "twinfold/jobs/group.hpp"

namespace twinfold::detail {

/// False only where no row within `bounds` can meet the conditions on a batch's `column`. The
/// bounds are in the form that the conditions read.
bool may_pass(const row_filter& filter, std::size_t column, const column_bounds& bounds);

struct pruned_files {
  /// Never none, since the table still needs its columns.
  file_list kept;
  /// The partition columns that have ruled some out.
  std::vector<std::string> tested;
  /// The conditions that have, by their places, and whether each was read as an expression. With
  /// all the table's columns known, that may turn out to be wrong.
  std::map<std::size_t, bool> readings = {};
};

/// Leaves out the files whose folders fail a condition.
pruned_files prune_partitions(const file_list& all, const group_options& options);

}  // namespace twinfold::detail
