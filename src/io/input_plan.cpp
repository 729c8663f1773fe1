#include "io/input_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "core/text.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {

std::optional<std::uint64_t> input_plan::total_size() const {
  std::optional<std::uint64_t> total = 0;
  for (const source& origin : sources) {
    const auto size = probe_size(origin);
    total = total && size ? std::optional(*total + *size) : std::nullopt;
  }
  return total;
}

open_source input_plan::open(std::size_t index) const {
  auto bytes =
      index == 0 && first.bytes ? first.bytes : std::make_shared<byte_source>(sources[index]);
  if (kind == record_kind::items)
    return {.bytes = std::move(bytes), .layout = {.kind = kind, .item_size = item_size}};
  if (kind != record_kind::rows) return open_text(std::move(bytes), kind);

  open_source file = open_table(std::move(bytes), table, &first.layout);
  if (file.columns.empty()) return file;
  file.layout.selected = match_columns(file);
  file.layout.number_count = number_count;
  return file;
}

std::vector<selected_column> input_plan::match_columns(const open_source& file) const {
  const std::string& name = file.bytes->name();
  const bool same_header = file.columns == first.columns;
  if (!same_header && !table.header)
    throw input_error(
        {name, file.first_line},
        fmt::format("the row has {} but those of {} have {}", counted(file.columns.size(), "field"),
                    printable(display_name(sources[0])), first.columns.size()),
        "With --no-header, all files need the same columns.");

  const auto is_in_first = [&](const std::string& column) {
    return std::ranges::find(first.columns, column) != first.columns.end();
  };
  if (std::ranges::none_of(file.columns, is_in_first))
    throw input_error(
        {name},
        fmt::format("the first row names no column of {}", printable(display_name(sources[0]))),
        "Each file needs a header. Join the parts of one file with cat, and pipe them in.");

  std::vector<selected_column> columns;
  std::unordered_map<std::size_t, std::uint32_t> first_uses;
  for (const std::size_t position : selected) {
    const std::string& wanted = first.columns[position];
    const auto field = same_header ? position : find_column(file.columns, wanted, name);
    if (!field) throw_unknown_column(file.columns, wanted, name);
    const auto use = static_cast<std::uint32_t>(columns.size());
    columns.push_back(
        {static_cast<std::uint32_t>(*field), first_uses.try_emplace(*field, use).first->second});
  }
  return columns;
}

std::optional<std::size_t> find_column(const std::vector<std::string>& columns,
                                       std::string_view name, const std::string& file) {
  const auto found = std::ranges::find(columns, name);
  if (found == columns.end()) return std::nullopt;
  if (const auto twin = std::find(found + 1, columns.end(), name); twin != columns.end())
    throw input_error(
        {file},
        fmt::format("columns {} and {} are both called {}", found - columns.begin() + 1,
                    twin - columns.begin() + 1, quote_for_message(name)),
        "Give the column's number instead, or rename one.");
  return static_cast<std::size_t>(found - columns.begin());
}

void throw_unknown_column(const std::vector<std::string>& columns, std::string_view name,
                          const std::string& file) {
  constexpr std::size_t most_listed = 20;
  std::string listed;
  for (std::size_t i = 0; i < std::min(columns.size(), most_listed); ++i)
    listed += (i == 0 ? "" : ", ") + quote_for_message(columns[i]);
  if (columns.size() > most_listed)
    listed += fmt::format(" and {} more", columns.size() - most_listed);
  throw input_error(
      {file}, "there is no column " + quote_for_message(name),
      columns.size() > 1
          ? fmt::format("Its first row names {}.", listed)
          : fmt::format("Its first row has the one field {}. Check --delimiter, and that no title "
                        "stands above the header.",
                        listed));
}

}  // namespace twinfold::detail
