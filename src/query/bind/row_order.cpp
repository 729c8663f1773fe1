#include "query/bind/row_order.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "columns/number_style.hpp"
#include "core/text.hpp"
#include "formats/csv/opening/column_index.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

std::optional<std::size_t> find_output(std::string_view name,
                                       const std::vector<output_column>& columns) {
  const auto find = [&](auto matches) {
    std::optional<std::size_t> found;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (!matches(i)) continue;
      if (found)
        throw usage_error(fmt::format("columns {} and {} of the output are both called {}",
                                      *found + 1, i + 1, quote_for_message(name)),
                          "Give --sort the column's number instead.");
      found = i;
    }
    return found;
  };
  if (const auto exact = find([&](std::size_t i) { return columns[i].name == name; })) return exact;
  const std::string folded = fold_name(name);
  if (const auto alike = find([&](std::size_t i) { return fold_name(columns[i].name) == folded; }))
    return alike;
  return find([&](std::size_t i) { return std::to_string(i + 1) == folded; });
}

std::optional<sort_column> find_sort_column(std::string_view text,
                                            const std::vector<output_column>& columns) {
  if (const auto whole = find_output(text, columns)) return sort_column{*whole};
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const bytes direction = strip_spaces(text.substr(colon + 1));
  const bool descending = equal_but_for_case(direction, "desc");
  if (!descending && !equal_but_for_case(direction, "asc")) return std::nullopt;
  const auto named = find_output(text.substr(0, colon), columns);
  return named ? std::optional(sort_column{*named, descending}) : std::nullopt;
}

[[noreturn]] void throw_unknown(const char* flag, std::string_view text,
                                const std::vector<output_column>& columns) {
  constexpr std::size_t most_listed = 20;
  std::vector<std::string> names;
  for (const output_column& column :
       std::span(columns).first(std::min(columns.size(), most_listed)))
    names.push_back(quote_for_message(column.name));
  throw usage_error(
      fmt::format("{} cannot be {}", flag, quote_for_message(text)),
      fmt::format("Name a column of the output, with :desc after it for the largest first: {}{}.",
                  fmt::join(names, ", "), columns.size() > most_listed ? " and so on" : ""));
}

void add_sort_columns(const char* flag, const std::vector<std::string>& arguments,
                      const std::vector<output_column>& columns, row_order& order) {
  for (const std::string& argument : arguments) {
    if (const auto whole = find_sort_column(argument, columns)) {
      order.columns.push_back(*whole);
      continue;
    }
    for (const std::string_view item : split(argument, ',')) {
      const auto found = find_sort_column(item, columns);
      if (!found) throw_unknown(flag, item, columns);
      order.columns.push_back(*found);
    }
  }
}

}  // namespace

row_order resolve_order(const asked_order& asked, std::size_t ranked,
                        const std::vector<output_column>& columns) {
  const auto& [sort, limit, top, offset, per] = asked;
  if (top && !sort.empty())
    throw usage_error("--top has an order of its own, and cannot go with --sort",
                      "Give --limit in place of --top.");
  if (!per.empty() && !top && !limit && offset == 0)
    throw usage_error("--per needs a number of rows for each value",
                      "Give --top N too, or --sort and --limit N.");
  row_order order{{}, top ? std::min(*top, limit.value_or(*top)) : limit, offset};
  add_sort_columns("--per", per, columns, order);
  order.per = order.columns.size();
  for (const sort_column& each : order.columns)
    if (!columns[each.column].is_key())
      throw usage_error(
          "--per names " + quote_for_message(columns[each.column].name) + ", which is no key",
          "Give it some of the columns of --by.");
  if (top) order.columns.push_back({ranked, true});
  add_sort_columns("--sort", sort, columns, order);
  return order;
}

}  // namespace twinfold::detail
