#include "query/bind/input_scope.hpp"

#include "columns/printing.hpp"
#include "core/packing.hpp"
#include "core/text.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {

bool looks_like_field(std::string_view text) {
  return text.find_first_of("()*+/%'\"=<>|^") == std::string_view::npos &&
         text.find(" - ") == std::string_view::npos && text.find("::") == std::string_view::npos;
}

expr::term input_scope::term_at(std::size_t position) {
  if (column_finder::is_added(position)) return added_[position - column_finder::first_added];
  expr::column_access column{
      position, columns_.field_at(position),
      [=, this](column_form form) { return columns_.request(position, form); },
      [=, this](column_form form) { return columns_.request_dates(position, form); }};
  if (!columns_.is_typed()) {
    column.guess = [=, this] { return content_of(position); };
    column.check_guess = [=, this] { check_guess(position); };
  }
  if (column.described.is_ordered) column.order = [=, this] { return order_of(position); };
  column.zones = columns_.zones();
  return expr::column_term(column, build());
}

std::size_t input_scope::position_of(const expr::term& computed) {
  if (computed->column) return *computed->column;
  added_.push_back(computed);
  return column_finder::first_added + added_.size() - 1;
}

std::size_t input_scope::position_of(const expr::syntax& written) {
  // Names that differ only in their case may be different columns.
  const std::string name = written.canonical() + packed(written.names());
  if (!written_.contains(name)) written_.emplace(name, position_of(bind(written)));
  return written_[name];
}

void input_scope::define(std::string_view text) {
  const auto [name, rest] = expr::split_name(text);
  if (!name)
    throw usage_error("--let cannot be " + quote_for_message(text),
                      "Give a name and an expression, like 'net = price - discount'. A name with "
                      "spaces needs double quotes.");
  columns_.add_name(*name, position_of(bind(expr::parse("--let", rest))));
  written_.clear();
}

inferred_type input_scope::content_of(std::size_t position) {
  using enum column_content;
  if (columns_.is_typed()) {
    const field& described = columns_.field_at(position);
    const column_type& type = described.values;
    if (type.has_date() || type.means == meaning::time_of_day)
      return {type.has_date() ? dates : clocks};
    return {type.is_number() || type.means == meaning::duration || described.holds_numbers ? numbers
                                                                                           : text};
  }
  if (!guesses_.contains(position) && !columns_.is_empty())
    guesses_[position] = find_type_ ? find_type_(columns_, position)
                                    : guess_types({columns_.plan(), columns_.rules()}, {position},
                                                  {.rules = columns_.rules()})[0];
  return guesses_[position];
}

void input_scope::check_guess(std::size_t position) {
  if (checks_guesses_ && !columns_.is_typed()) find_or_append(checked_, position);
}

std::vector<std::string> input_scope::order_of(std::size_t position) const {
  const auto known = columns_.categories_of(position);
  const value_printer printer(columns_.field_at(position).values, columns_.zones());
  byte_buffer name;
  std::vector<std::string> names;
  for (std::size_t place = 0; place < known->size(); ++place, name.clear()) {
    printer.append(known->values(), place, name);
    names.emplace_back(name.view());
  }
  return names;
}

expr::term input_scope::bind_name(const expr::syntax& name) {
  try {
    return term_at(columns_.find_one(name.text).position);
  } catch (const input_error& unknown) {
    throw input_error(
        unknown.where(), unknown.cause(),
        name.source->point_at(name.place) + unknown.remedy() + " Text needs single quotes.");
  }
}

expr::term input_scope::bind_aggregate(const expr::syntax& call) {
  throw expr::refusal{call.text + " is an aggregate, where a value of one row is needed",
                      "Aggregates go in --agg and --having, and not within one another."};
}

}  // namespace twinfold::detail
