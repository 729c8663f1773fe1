#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "twinfold/core/context.hpp"
#include "twinfold/io/input.hpp"
#include "twinfold/jobs/report.hpp"

namespace twinfold {

enum class aggregate_kind {
  count,
  sum,
  mean,
  min,  ///< Of numbers, dates or text, as is the next.
  max,
  median,
  quantile,  ///< Takes its fraction after the column: "fare:0.9".
  count_distinct,
  variance,  ///< Of a sample, as is the next.
  standard_deviation,
  first,  ///< In input order, as is the next.
  last,
  /// Both take a count after the column, "fare:3", and give a row for each of that many values.
  largest,
  smallest,
  /// Takes "NAME = EXPRESSION", in which aggregates and keys make one output column.
  expression,
};

struct aggregate {
  aggregate_kind kind = aggregate_kind::count;
  /// As for `table_input::find_columns`, or else expressions; each gives one output column. `count`
  /// takes none.
  std::string columns = {};
};

/// Another table, whose columns each row gains from its row with the same key.
struct lookup {
  source table;
  /// "KEY" or "KEY=ITS_KEY", or a comma list of those.
  std::string on;
  table_options reading = {};
};

struct group_options {
  /// The key columns, each as for `table_input::find_columns`. None gives one row of totals.
  /// A key may be a part of its cell, like "ts:month" or "code:1-3", or an expression.
  std::vector<std::string> by = {};
  /// None counts the rows.
  std::vector<aggregate> aggregates = {};
  table_options table = {};
  /// Keeps this many groups: the largest by the first aggregate, largest first, ties by key.
  std::optional<std::uint64_t> top = {};
  /// Rounds the output to this many places, ties away from zero.
  std::optional<unsigned> round = {};

  /// Conditions that a row must all meet, like "fare >= 10" or "city in Oslo,Bern".
  std::vector<std::string> where = {};
  /// The form of dates that are not ISO, like "%d.%m.%Y" or "unix".
  std::string date_format = {};
  /// The output columns to order by, each a list like "sum_fare:desc,city". Ties go by key.
  std::vector<std::string> sort = {};
  /// Keeps this many rows from the start of the order.
  std::optional<std::uint64_t> limit = {};

  /// In Parquet and Arrow, sums, extremes and quantiles are decimals, and not rounded to doubles.
  bool exact = false;
  /// With ranks, each keeps one stretch of the rows, to write as its part of a folder.
  bool sharded = false;

  // docs/expressions.md and docs/reports.md have the rules for the rest.
  /// Columns to add to the rows, each like "net = price - discount".
  std::vector<std::string> let = {};
  std::vector<lookup> lookups = {};
  /// The zone that parts of dates, and times with no offset, are in.
  std::string timezone = {};
  /// Conditions that a group must all meet, like "count(*) > 100".
  std::vector<std::string> having = {};
  /// Keys for each of whose values `top`, `limit` and `offset` count apart.
  std::vector<std::string> per = {};
  /// Leaves out this many rows from the start of the order.
  std::uint64_t offset = 0;
  /// Adds a last row for all the input, and one after each run of the leading keys.
  bool total = false;
  bool subtotals = false;
  /// One more key, whose values become columns.
  std::string pivot = {};
};

/// Exact aggregates by key, sorted by key. docs/group-and-count.md has the rules. Throws like
/// `run`.
report group(std::vector<source> sources, const group_options& options,
             const context& ctx = context());

}  // namespace twinfold
