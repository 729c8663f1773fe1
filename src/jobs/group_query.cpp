#include "jobs/group_query.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "io/input_plan.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

const char* name_of(aggregate_kind kind) {
  switch (kind) {
    case aggregate_kind::count: return "count";
    case aggregate_kind::sum: return "sum";
    case aggregate_kind::mean: return "mean";
    case aggregate_kind::min: return "min";
    case aggregate_kind::max: return "max";
  }
  throw usage_error("there is no such aggregate", "Use a named value of aggregate_kind.");
}

std::size_t find_or_append(auto& list, const auto& item) {
  const auto index = static_cast<std::size_t>(std::ranges::find(list, item) - list.begin());
  if (index == list.size()) list.emplace_back(item);
  return index;
}

/// Looks columns up. An input with no rows has no header either, so there any name will do.
class column_finder {
 public:
  explicit column_finder(const table_input& table)
      : table_(table), is_empty_(plan_of(table).selected.empty()) {}

  std::vector<named_column> find(std::string_view argument) {
    if (!is_empty_) return plan_of(table_).find_columns(argument);
    std::vector<named_column> columns;
    for (const std::string_view name : split(argument, ','))
      columns.push_back({find_or_append(made_up_names_, name), std::string(name)});
    return columns;
  }

  table_input select(const std::vector<std::size_t>& keys,
                     const std::vector<std::size_t>& numbers) const {
    return is_empty_ ? table_ : table_.select(keys, numbers);
  }

 private:
  const table_input& table_;
  std::vector<std::string> made_up_names_;
  bool is_empty_;
};

}  // namespace

group_query resolve_query(const table_input& table, const group_options& options) {
  column_finder finder(table);
  std::vector<output_column> columns;
  std::vector<std::size_t> keys;
  for (const std::string& argument : options.by) {
    for (const auto& [position, name] : finder.find(argument)) {
      keys.push_back(position);
      columns.push_back({name});
    }
  }

  group_job job{.key_columns = static_cast<std::uint32_t>(keys.size())};
  std::vector<std::size_t> numbers;
  std::vector<std::pair<aggregate_kind, std::size_t>> outputs;
  for (const aggregate& asked :
       options.aggregates.empty() ? std::vector<aggregate>(1) : options.aggregates) {
    if (asked.kind == aggregate_kind::count) {
      if (!asked.columns.empty())
        throw usage_error("count takes no column", "Leave `columns` empty: it counts rows.");
      job.counts_rows = true;
      outputs.emplace_back(asked.kind, 0);
      columns.push_back({name_of(asked.kind), true});
      continue;
    }
    for (const auto& [position, name] : finder.find(asked.columns)) {
      const std::size_t column = find_or_append(numbers, position);
      if (column == any_columns::most)
        throw usage_error(fmt::format("over {} columns have aggregates", column),
                          "Share them among several runs.");
      job.numbers.parts[column] |= part_needed_by(asked.kind);
      outputs.emplace_back(asked.kind, column);
      columns.push_back({fmt::format("{}_{}", name_of(asked.kind), name), true});
    }
  }
  job.numbers.count = static_cast<std::uint32_t>(numbers.size());

  group_query query{finder.select(keys, numbers), job, std::move(columns), {}};
  for (const auto& [kind, column] : outputs) query.aggregates.emplace_back(job, kind, column);
  return query;
}

}  // namespace twinfold::detail
