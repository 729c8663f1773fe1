// Reads the arguments of `--by` and of the aggregates: columns, and what follows their colons.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "query/aggregates/quantile.hpp"
#include "query/bind/type_inference.hpp"
#include "query/expr/group_key.hpp"
#include "twinfold/jobs/group.hpp"

namespace twinfold::detail {

struct asked_key {
  std::size_t position = 0;
  std::string name;  ///< In the output, as below.
  key_part part = {};
};

/// One output column.
struct asked_aggregate {
  aggregate_kind kind = aggregate_kind::count;
  std::size_t position = 0;
  std::string name;
  quantile fraction = {};
  std::optional<column_content> declared = {};
};

/// Whether an aggregate takes dates and text as well as numbers.
inline bool takes_any_content(aggregate_kind kind) {
  return kind == aggregate_kind::min || kind == aggregate_kind::max ||
         kind == aggregate_kind::first || kind == aggregate_kind::last;
}

/// Tells the reader which columns the keys and aggregates use.
void add_used_columns(const group_options& options, table_hints& hints);

// Both throw usage_error, and input_error for an unknown column.
std::vector<asked_key> read_keys(const std::vector<std::string>& arguments, column_finder& columns);
std::vector<asked_aggregate> read_aggregates(const std::vector<aggregate>& arguments,
                                             column_finder& columns);

}  // namespace twinfold::detail
