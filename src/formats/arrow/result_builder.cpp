#include "formats/arrow/result_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "columns/number_forms.hpp"
#include "core/text.hpp"

namespace twinfold::arrow {
namespace {

using namespace detail;

input_error refused_value(const result_column& column, const column_view& values,
                          array_builder::refusal refusal) {
  const std::string label = "the result's column " + quote_for_message(column.made.name);
  if (refusal.is_too_much_text)
    return {{}, label + " has over 2 GiB of text in one batch", "Write it to a file with output=."};
  const auto holding = [&](std::string_view cell, std::string_view fault,
                           const std::string& remedy) {
    return input_error(
        {}, fmt::format("{} holds {}, which {}", label, quote_for_message(cell), fault), remedy);
  };
  if (values.stored != storage::exact_numbers) {
    if (!column.made.values.is_utf8)
      return holding(values.cell(refusal.row), "is not of its type in key_types",
                     "Give it another type, or none.");
    return holding(values.cell(refusal.row), "is not UTF-8",
                   "Name the input's encoding, as in --encoding windows-1252 or "
                   "encoding=\"windows-1252\", or give a key the type bytes in key_types.");
  }
  const fixed_point& cell = reinterpret_cast<const fixed_point*>(values.values)[refusal.row];
  if (cell.scale == result_scale::text)
    return holding(text_of(cell, values.text), "is not a number",
                   "Declare it with --missing or missing=, or put :text after the column's name.");
  const column_type& wanted = column.made.values;
  return holding(cell.scale != infinite_scale ? to_decimal(cell, values.text).to_string()
                 : cell.units() < 0           ? "-inf"
                                              : "inf",
                 fmt::format("does not fit {} digits with {} after the point", wanted.precision,
                             wanted.places),
                 "Choose the places with --round or round=, or leave --exact or exact=True out.");
}

std::shared_ptr<const array> dictionary_of(const result_column& column) {
  if (!column.dictionary) return nullptr;
  array_builder values(column.made.values, column.dictionary->size());
  try {
    values.append(column.dictionary->values(), column.dictionary->size());
  } catch (const array_builder::refusal& refusal) {
    throw refused_value(column, column.dictionary->values(), refusal);
  }
  return std::make_shared<const array>(std::move(values).finish());
}

}  // namespace

batch_builder::batch_builder(const std::vector<result_column>& columns, std::size_t most_rows,
                             std::string_view date_format, std::string_view markers)
    : columns_(columns) {
  for (const result_column& column : columns) {
    column_builder& added = builders_.emplace_back(
        column_builder{{column.made.indices.value_or(column.made.values), most_rows}});
    // A label is no value of another type.
    const std::string label = column.has_totals ? std::string(total_label) + '\n' : "";
    if (column.is_converted)
      added.parser.emplace(column.made.values, std::string(date_format),
                           label + std::string(markers));
  }
}

void batch_builder::append(const column_batch& rows) {
  for (std::size_t i = 0; i < builders_.size(); ++i) {
    try {
      append(i, rows.columns[i], rows.rows);
    } catch (const array_builder::refusal& refusal) {
      throw refused_value(columns_[i], rows.columns[i], refusal);
    }
  }
  rows_ += rows.rows;
}

void batch_builder::append(std::size_t index, column_view column, std::size_t rows) {
  column_builder& builder = builders_[index];
  if (columns_[index].dictionary)
    return builder.values.append_places(column, rows, *columns_[index].dictionary);
  std::vector<bytes> cells;
  if (column.is_dictionary()) {  // An ordered key that is to lose its dictionary.
    for (std::size_t row = 0; row < rows; ++row)
      cells.push_back(column.is_null(row) ? bytes() : column.cell(row));
    column = {.stored = storage::pointed_text,
              .width = sizeof(bytes),
              .values = reinterpret_cast<const char*>(cells.data()),
              .validity = column.code_validity};
  }
  if (!builder.parser) return builder.values.append(column, rows);
  const column_view parsed = builder.parser->parse(column, rows);
  builder.values.append(parsed, rows);
  for (std::size_t row = 0; row < rows; ++row)
    if (!columns_[index].has_totals || !parsed.is_null(row))
      builder.spellings.emplace_back(parsed.is_null(row) ? bytes() : parsed.cell(row),
                                     column.cell(row));
}

result_builder::result_builder(const std::vector<result_column>& columns)
    : spellings_(columns.size()) {
  for (const result_column& column : columns) {
    made_.fields.push_back(column.made);
    dictionaries_.push_back(dictionary_of(column));
  }
}

void result_builder::add(batch_builder&& part) {
  if (part.rows_ == 0) return;
  batch& added = made_.batches.emplace_back(batch{part.rows_});
  for (std::size_t i = 0; i < made_.fields.size(); ++i) {
    batch_builder::column_builder& column = part.builders_[i];
    const std::string& name = made_.fields[i].name;
    if (column.values.has_rounded_integers() && part.columns_[i].has_exact_input &&
        std::ranges::count(rounded_, name) == 0)
      rounded_.push_back(name);
    added.columns.emplace_back(std::move(column.values).finish()).dictionary = dictionaries_[i];
    // Keys that were grouped apart must not come out alike.
    for (const auto& [value, cell] : column.spellings)
      if (const std::string& first = spellings_[i].try_emplace(value, cell).first->second;
          first != cell)
        throw input_error(
            {},
            fmt::format(
                "the keys {} and {} of {} are two groups, but one value of its type in key_types",
                quote_for_message(first), quote_for_message(cell), quote_for_message(name)),
            "Keep the key as text, or spell it one way in the input.");
  }
}

}  // namespace twinfold::arrow
