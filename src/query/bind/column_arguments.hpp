// Reads the arguments of `--by` and of the aggregates: columns or expressions, the names in front
// of them, and what follows their colons.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "query/aggregates/quantile.hpp"
#include "query/bind/input_scope.hpp"
#include "query/expr/group_key.hpp"
#include "twinfold/jobs/group.hpp"

namespace twinfold::detail {

struct asked_key {
  std::size_t position = 0;
  std::string name;  ///< In the output, as below.
  key_part part = {};
  std::string canonical = {};  ///< Of its expression, where it is one.
};

/// One output column.
struct asked_aggregate {
  aggregate_kind kind = aggregate_kind::count;
  std::size_t position = 0;
  std::string name;
  quantile fraction = {};
  std::optional<column_content> declared = {};
  std::uint32_t extremes = 0;  ///< How many of the largest or smallest.
  std::optional<expr::syntax> expression = {};
  /// In place of counting the distinct cells: their mode, or all of them with this between.
  bool finds_mode = false;
  std::optional<std::string> separator = {};
  bool counts_numbers = false;  ///< In place of their sum.
  bool is_in_expression = false;
  bool is_ranked = false;  ///< Its texts start with a rank and a position.
};

/// Whether an aggregate takes dates and text as well as numbers.
inline bool takes_any_content(aggregate_kind kind) {
  return kind == aggregate_kind::min || kind == aggregate_kind::max ||
         kind == aggregate_kind::first || kind == aggregate_kind::last;
}

/// Tells the reader which columns the keys and aggregates use.
void add_used_columns(const group_options& options, table_hints& hints);

// All throw usage_error, and input_error for an unknown column.
std::vector<asked_key> read_keys(const char* flag, const std::vector<std::string>& arguments,
                                 input_scope& scope);
std::vector<asked_aggregate> read_aggregates(const std::vector<aggregate>& arguments,
                                             input_scope& scope);
quantile quantile_at(std::string_view fraction);

}  // namespace twinfold::detail
