#include "formats/arrow/result_types.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "formats/arrow/abi.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::arrow {
namespace {

using namespace detail;

constexpr int decimal_digits = 38;  // The widest that all of Arrow's readers take.
constexpr int usual_places = 18;

type number_type(const output_column& column, const field* input, const result_options& options) {
  if (column.role == column_role::count) return type("l");
  if (!options.is_exact || column.role == column_role::quotient) return type("g");
  int places = usual_places;
  if (input != nullptr && input->values.storage != storage::floats &&
      column.role != column_role::quantile)
    places = std::max(0, input->values.scale);
  if (options.round) places = static_cast<int>(std::min(*options.round, unsigned{decimal_digits}));
  return type(fmt::format("d:{},{}", decimal_digits, std::min(places, decimal_digits)));
}

result_column usual_column(const output_column& column, const result_options& options) {
  const field* input = options.source != nullptr && column.role != column_role::count
                           ? &options.source->fields()[column.source]
                           : nullptr;
  const value_kind kind = input != nullptr ? input->values.kind() : value_kind::other;
  const bool is_value = column.role == column_role::value;
  if (column.is_number) {
    const bool keeps_type = is_value && (kind == value_kind::moment || kind == value_kind::flag);
    return {{"", keeps_type ? input->values : number_type(column, input, options)}};
  }
  if (input == nullptr) return {{"", type("u")}};
  if (options.counts_texts) {
    const bool may_be_cut = input->values.storage == storage::fixed_text;
    return {{"", may_be_cut ? type("z") : input->values}};
  }

  result_column found{{"", is_value && kind == value_kind::text ? input->values : type("u")},
                      result_column::spelling::typed_cell};
  if (column.role == column_role::key) found.made = *input;
  if (found.made.indices) found.categories = &options.source->dictionary_of(column.source);
  return found;
}

void convert_key(result_column& key, const type& wanted) {
  if (!key.made.values.is_text())
    throw usage_error(fmt::format("key_types names {}, which has a type already",
                                  quote_for_message(key.made.name)),
                      "Cast that column of the input or of the result.");
  if (wanted.kind() == value_kind::other || wanted.meaning == meaning::time_of_day)
    throw usage_error(fmt::format("key {} cannot have that type", quote_for_message(key.made.name)),
                      "Give one of numbers, flags, dates, timestamps or text.");
  key.made = {key.made.name, wanted, {}, c_schema::nullable};
  key.categories = nullptr;
  key.is_converted = !wanted.is_text();
}

}  // namespace

std::vector<result_column> result_columns(const std::vector<output_column>& columns,
                                          const result_options& options) {
  std::vector<result_column> made;
  std::set<std::string> taken;  // Data frames refuse two columns with one name.
  for (const output_column& column : columns) {
    field& added = made.emplace_back(usual_column(column, options)).made;
    added.name = is_utf8(column.name) ? column.name : printable(column.name);
    const std::string stem = added.name;
    for (int copy = 2; !taken.insert(added.name).second; ++copy)
      added.name = fmt::format("{}_{}", stem, copy);
    added.flags |= c_schema::nullable;
  }

  for (const auto& [name, wanted] : options.key_types) {
    const auto found = std::ranges::find(columns, name, &output_column::name);
    if (found == columns.end() ||
        (found->role != column_role::key && found->role != column_role::key_part))
      throw usage_error(fmt::format("key_types names {}, which is no key", quote_for_message(name)),
                        "Spell it as the result does, like \"city\" or \"ts:year\".");
    convert_key(made[found - columns.begin()], wanted);
  }
  return made;
}

}  // namespace twinfold::arrow
