#include "formats/csv/opening/table_hints.hpp"

#include <algorithm>
#include <charconv>

#include "columns/number_style.hpp"
#include "core/text.hpp"
#include "formats/csv/opening/column_index.hpp"

namespace twinfold::detail {

std::optional<std::size_t> asked_column::numbered(std::size_t width) const {
  const bytes text = strip_spaces(spellings[0]);
  std::size_t number = 0;
  if (std::from_chars(text.begin(), text.end(), number).ptr != text.end() || number - 1 >= width)
    return std::nullopt;
  return number - 1;
}

std::optional<std::size_t> asked_column::find_in(std::span<const std::string> names) const {
  for (const std::string& spelling : spellings)
    if (const auto found = std::ranges::find(names, fold_name(spelling)); found != names.end())
      return found - names.begin();
  return std::nullopt;
}

bool table_hints::may_use_names(std::size_t width) const {
  return !columns || !std::ranges::all_of(*columns, [&](const asked_column& column) {
    return column.numbered(width).has_value();
  });
}

bool table_hints::are_named_in(std::span<const std::string> cells) const {
  if (!columns || !may_use_names(cells.size())) return false;
  std::vector<std::string> folded;
  return std::ranges::all_of(*columns, [&](const asked_column& column) {
    if (column.numbered(cells.size()) ||
        std::ranges::find(cells, column.spellings[0]) != cells.end())
      return true;
    if (folded.empty()) folded = fold_names(cells);
    return column.find_in(folded).has_value();
  });
}

void table_hints::add_list(std::string_view list, asked_column::content needs) {
  const auto without_suffix = [](std::string_view text) {
    return std::string(text.substr(0, text.rfind(':')));
  };
  for (const std::string_view item : split(list, ','))
    add({{without_suffix(item), std::string(item), without_suffix(list), std::string(list)},
         needs});
}

}  // namespace twinfold::detail
