#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "twinfold/core/context.hpp"
#include "twinfold/io/input.hpp"
#include "twinfold/jobs/report.hpp"

namespace twinfold {

enum class aggregate_kind { count, sum, mean, min, max };

struct aggregate {
  aggregate_kind kind = aggregate_kind::count;
  /// As for `table_input::find_columns`; each gives one output column. `count` takes none.
  std::string columns = {};
};

struct group_options {
  /// The key columns, each as for `table_input::find_columns`. None gives one row of totals.
  std::vector<std::string> by = {};
  /// None counts the rows.
  std::vector<aggregate> aggregates = {};
  table_options table = {};
  /// Keeps this many groups: the largest by the first aggregate, largest first, ties by key.
  std::optional<std::uint64_t> top = {};
  /// Rounds the output to this many places, ties away from zero.
  std::optional<unsigned> round = {};
};

/// Exact totals by key, sorted by key. docs/group-and-count.md has the rules. Throws like `run`.
report group(std::vector<source> sources, const group_options& options,
             const context& ctx = context());

}  // namespace twinfold
