#include "formats/arrow/result_types.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"

namespace twinfold::arrow {
namespace {

using namespace detail;

column_type number_type(const output_column& column, std::optional<unsigned> round, bool is_exact) {
  constexpr int usual_places = 18;
  if (column.role == column_role::count) return column_type("l");
  if (!is_exact || column.role == column_role::quotient) return column_type("g");
  const column_type& input = column.source.values;
  const bool has_places =
      !input.is_text() && input.stored != storage::floats && column.role != column_role::quantile;
  const int places = round        ? static_cast<int>(std::min(*round, unsigned{wide_digits}))
                     : has_places ? std::max(0, input.places)
                                  : usual_places;
  return column_type(fmt::format("d:{},{}", wide_digits, std::min(places, wide_digits)));
}

/// Indices that can count all that a column's batches have had in their dictionaries.
void widen_indices(result_column& column) {
  column_type& indices = column.made.indices.value();
  const std::size_t bits = 8 * indices.width - (indices.stored == storage::signed_integers ? 1 : 0);
  if (bits < 32 && column.dictionary->size() > std::size_t{1} << bits) indices = column_type("i");
}

void convert_key(result_column& key, const column_type& wanted) {
  if (!key.made.values.is_text())
    throw usage_error(fmt::format("key_types names {}, which has a type already",
                                  quote_for_message(key.made.name)),
                      "Cast that column of the input or of the result.");
  if (wanted.stored == storage::other || wanted.means == meaning::time_of_day)
    throw usage_error(fmt::format("key {} cannot have that type", quote_for_message(key.made.name)),
                      "Give one of numbers, flags, dates, timestamps or text.");
  key = {.made = {key.made.name, wanted},
         .is_converted = !wanted.is_text(),
         .has_totals = key.has_totals};
}

}  // namespace

std::vector<result_column> result_columns(std::span<const output_column> columns,
                                          std::optional<unsigned> round,
                                          const result_options& options) {
  std::vector<result_column> made;
  std::set<std::string> taken;  // Data frames refuse two columns with one name.
  for (const output_column& column : columns) {
    result_column& added =
        made.emplace_back(result_column{column.source, false, column.dictionary});
    if (column.is_number && !column.is_key())
      added = {{"", number_type(column, round, options.is_exact)}};
    added.has_exact_input = column.source.values.stored != storage::floats;
    added.has_totals = column.has_totals;
    if (added.dictionary) widen_indices(added);
    const std::string stem = is_utf8(column.name) ? column.name : printable(column.name);
    added.made.name = stem;
    for (int copy = 2; !taken.insert(added.made.name).second; ++copy)
      added.made.name = fmt::format("{}_{}", stem, copy);
  }

  for (std::size_t i = 0; i < columns.size(); ++i)
    if (columns[i].key_type && std::ranges::none_of(options.key_types, [&](const auto& given) {
          return given.first == columns[i].name;
        }))
      convert_key(made[i], *columns[i].key_type);
  for (const auto& [name, wanted] : options.key_types) {
    const auto found = std::ranges::find(columns, name, &output_column::name);
    if (found == columns.end() || !found->is_key())
      throw usage_error(fmt::format("key_types names {}, which is no key", quote_for_message(name)),
                        "Spell it as the result does, like \"city\" or \"ts:year\".");
    convert_key(made[found - columns.begin()], wanted);
  }
  return made;
}

}  // namespace twinfold::arrow
