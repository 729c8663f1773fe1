#include "query/bind/columns.hpp"

#include <charconv>
#include <ranges>

#include "core/text.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {

column_finder::column_finder(const input_plan& plan, const cell_rules& rules)
    : plan_(plan),
      rules_(rules),
      is_empty_(plan.kind == record_kind::rows && plan.selected.empty() && !is_typed() &&
                !plan.unlisted_fields) {}

const named_column* column_finder::find_added(std::string_view name) const {
  const named_column* alike = nullptr;
  for (const named_column& each : added_ | std::views::reverse) {
    if (each.name == name) return &each;
    if (alike == nullptr && fold_name(each.name) == fold_name(name)) alike = &each;
  }
  return alike != nullptr && std::ranges::count(plan_.all_columns, name) == 0 ? alike : nullptr;
}

bool column_finder::has_name(std::string_view name) const {
  return find_added(name) != nullptr || (!is_empty_ && plan_.has_column(name));
}

bool column_finder::has_exact_name(std::string_view name) const {
  const auto is_it = [&](const auto& added) { return added.name == name; };
  return std::ranges::any_of(added_, is_it) || std::ranges::count(plan_.all_columns, name) != 0;
}

bool column_finder::has(std::string_view name) const {
  const bytes bare = strip_spaces(name);
  std::size_t number = 0;
  const bool is_number = std::from_chars(bare.begin(), bare.end(), number).ptr == bare.end();
  return has_name(name) ||
         (is_number && !plan_.unlisted_fields && number - 1 < plan_.selected.size());
}

void column_finder::warn_if_used(const std::string& name, const std::string& warning) {
  warnings_by_name_.try_emplace(fold_name(name), warning);
}

named_column column_finder::find_one(std::string_view name) {
  if (const named_column* added = find_added(name))
    return {added->position, std::string(strip_spaces(name))};
  if (auto warning = warnings_by_name_.extract(fold_name(name)))
    warnings.push_back(warning.mapped());
  if (is_empty_) return {find_or_append(made_up_names_, name), std::string(name)};
  try {
    return plan_.find_column(name);
  } catch (const input_error& unknown) {
    if (added_.empty() || has(name)) throw;
    std::vector<std::string> names = plan_.all_columns;
    for (const named_column& each : added_) names.push_back(each.name);
    throw input_error(unknown.where(), unknown.cause(),
                      "The nearest names are " + nearest_names(name, names, 8) + ".");
  }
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
  if (rules_.unix_units() != 0 && type.is_number() && type.stored == storage::signed_integers)
    return {request(position, column_form::stored), rules_.unix_units() * seconds_per_day, true};
  if (!type.has_date()) return {request(position, column_form::text)};
  if (type.zone.empty() || type.zone == "UTC" || rules_.zone.is_set()) form = column_form::stored;
  return {request(position, form), type.units_per_day,
          form == column_form::stored && !type.zone.empty()};
}

std::uint32_t column_finder::request_computed(std::uint32_t node, bool is_text) {
  return find_or_append(
      requests_,
      column_request{first_added + node, is_text ? column_form::text : column_form::number});
}

input_plan column_finder::narrowed() const {
  input_plan plan = plan_;
  std::vector<column_request> own = requests_;
  std::erase_if(own, [](const column_request& each) { return is_added(each.column); });
  if (!is_empty_) plan.request(std::move(own));
  return plan;
}

}  // namespace twinfold::detail
