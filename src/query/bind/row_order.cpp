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

[[noreturn]] void throw_unknown(std::string_view text, const std::vector<output_column>& columns) {
  constexpr std::size_t most_listed = 20;
  std::vector<std::string> names;
  for (const output_column& column :
       std::span(columns).first(std::min(columns.size(), most_listed)))
    names.push_back(quote_for_message(column.name));
  throw usage_error(
      "--sort cannot be " + quote_for_message(text),
      fmt::format("Name a column of the output, with :desc after it for the largest "
                  "first: {}{}.",
                  fmt::join(names, ", "), columns.size() > most_listed ? " and so on" : ""));
}

}  // namespace

row_order resolve_order(const std::vector<std::string>& sort, std::optional<std::uint64_t> limit,
                        std::optional<std::uint64_t> top, std::size_t ranked,
                        const std::vector<output_column>& columns) {
  if (top && !sort.empty())
    throw usage_error("--top has an order of its own, and cannot go with --sort",
                      "Give --limit in place of --top.");
  if (top) return {{{ranked, true}}, std::min(*top, limit.value_or(*top))};

  row_order order{{}, limit};
  for (const std::string& argument : sort) {
    if (const auto whole = find_sort_column(argument, columns)) {
      order.columns.push_back(*whole);
      continue;
    }
    for (const std::string_view item : split(argument, ',')) {
      const auto found = find_sort_column(item, columns);
      if (!found) throw_unknown(item, columns);
      order.columns.push_back(*found);
    }
  }
  return order;
}

}  // namespace twinfold::detail
