#include "query/bind/columns.hpp"

#include <charconv>

#include "core/text.hpp"

namespace twinfold::detail {

column_finder::column_finder(const input_plan& plan)
    : plan_(plan),
      is_empty_(plan.kind == record_kind::rows && plan.selected.empty() && !is_typed() &&
                !plan.unlisted_fields) {}

bool column_finder::has(std::string_view name) const {
  if (is_empty_) return name.find_first_of(",:") == std::string_view::npos;
  const bytes bare = strip_spaces(name);
  std::size_t number = 0;
  const bool is_number = std::from_chars(bare.begin(), bare.end(), number).ptr == bare.end();
  return plan_.has_column(name) ||
         (is_number && !plan_.unlisted_fields && number - 1 < plan_.selected.size());
}

named_column column_finder::find_one(std::string_view name) {
  if (is_empty_) return {find_or_append(made_up_names_, name), std::string(name)};
  return plan_.find_column(name);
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

const field& column_finder::field_at(std::size_t position) const {
  static const field text{"", column_type("u")};
  return is_typed() ? plan_.typed()->field_at(position) : text;
}

std::shared_ptr<const categories> column_finder::categories_of(std::size_t position) const {
  return field_at(position).indices ? plan_.typed()->categories_of(position) : nullptr;
}

std::uint32_t column_finder::request(std::size_t position, column_form form) {
  const field& described = field_at(position);
  if (is_typed()) check_form(described, form, plan_.sources[0].name());
  if (form == column_form::text && described.values.is_text()) form = column_form::stored;
  return find_or_append(requests_, column_request{position, form});
}

column_input column_finder::request_dates(std::size_t position, column_form form) {
  const column_type& type = field_at(position).values;
  if (!type.has_date()) return {request(position, column_form::text)};
  const bool is_local = type.zone.empty() || type.zone == "UTC";
  return {request(position, is_local ? column_form::stored : form), type.units_per_day};
}

input_plan column_finder::narrowed() const {
  input_plan plan = plan_;
  if (!is_empty_) plan.request(requests_);
  return plan;
}

}  // namespace twinfold::detail
