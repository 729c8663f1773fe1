#include "query/bind/columns.hpp"

#include <charconv>

#include "core/text.hpp"

namespace twinfold::detail {

column_finder::column_finder(const table_input& table)
    : plan_(plan_of(table)), is_empty_(plan_.selected.empty() && !is_typed()) {
  if (is_typed()) typed_ = plan_.typed()->columns();
}

std::string column_finder::cell_for(std::string text, std::size_t position) const {
  if (!is_typed()) return text;
  if (typed(position).kind == value_kind::flag) return fold_case(text);
  return is_all_nuls(text) ? text + '\0' : text;
}

bool column_finder::has(std::string_view name) const {
  if (is_empty_) return name.find_first_of(",:") == std::string_view::npos;
  const bytes bare = strip_spaces(name);
  std::size_t number = 0;
  const bool is_number = std::from_chars(bare.begin(), bare.end(), number).ptr == bare.end();
  return plan_.selected_names->has(name) || (is_number && number - 1 < plan_.selected.size());
}

named_column column_finder::find_one(std::string_view name) {
  if (is_empty_) return {find_or_append(made_up_names_, name), std::string(name)};
  if (!has(name)) plan_.selected_names->throw_unknown(name);
  return plan_.find_columns(name)[0];
}

std::vector<suffixed_column> column_finder::find(std::string_view argument,
                                                 const suffix_check& check_suffix) {
  std::vector<suffixed_column> found;
  const auto add = [&](std::string_view item, bool may_be_list) {
    const std::size_t colon = check_suffix ? item.rfind(':') : std::string_view::npos;
    const bool has_suffix = !has(item) && colon != std::string_view::npos;
    const std::string_view name = has_suffix ? item.substr(0, colon) : item;
    const std::string_view suffix = has_suffix ? strip_spaces(item.substr(colon + 1)) : bytes();
    if (may_be_list && (!has(name) || holds(suffix, ','))) return false;
    found.push_back({find_one(name), std::string(suffix)});
    if (has_suffix) check_suffix(suffix);
    return true;
  };
  if (!add(argument, true))
    for (const std::string_view item : split(argument, ',')) add(item, false);
  return found;
}

}  // namespace twinfold::detail
