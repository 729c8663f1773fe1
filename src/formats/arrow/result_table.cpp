#include "formats/arrow/result_table.hpp"

#include <fmt/format.h>

#include <unordered_map>
#include <utility>

#include "core/text.hpp"
#include "formats/arrow/array_builder.hpp"
#include "formats/csv/opening/number_styles.hpp"
#include "query/bind/date_formats.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::arrow {
namespace {

using namespace detail;

[[noreturn]] void refuse(const result_column& column, std::string_view cell,
                         array_builder::outcome why) {
  const std::string label = "the result's column " + quote_for_message(column.made.name);
  if (why == array_builder::outcome::too_much_text)
    throw input_error({}, label + " has over 2 GiB of text in one batch",
                      "Write it to a file with output=.");
  const type& wanted = column.made.values;
  const auto fail = [&](std::string_view fault, const std::string& remedy) {
    throw input_error(
        {}, fmt::format("{} holds {}, which {}", label, quote_for_message(cell), fault), remedy);
  };
  if (column.is_converted)
    fail("is not of its type in key_types", "Give it another type, or none.");
  if (wanted.is_text())
    fail("is not UTF-8",
         "Name the input's encoding, as in encoding=\"windows-1252\", or give a key the type bytes "
         "in key_types.");
  if (wanted.storage == storage::decimals && could_be_number(cell))
    fail(fmt::format("does not fit {} digits with {} after the point", wanted.precision,
                     wanted.scale),
         "Choose the places with round=, or leave exact=True out.");
  fail("is not a number", "Declare it with missing=, or put :text after the column's name.");
  std::terminate();
}

/// How each value of a converted key was spelled.
using spellings = std::vector<std::pair<std::string, std::string>>;

class part_builder final : public collected_rows {
 public:
  part_builder(const std::vector<result_column>& columns, const std::string& date_format,
               const std::string& missing)
      : spelled(columns.size()), columns_(columns), missing_(missing) {
    for (const result_column& column : columns)
      builders.emplace_back(column.made.indices.value_or(column.made.values),
                            column.is_converted ? std::optional(date_format) : std::nullopt);
  }

  void add_number(std::string_view digits) override {
    digits.empty() ? builders[next_].add_null() : add(digits);
    end_cell();
  }

  void add_text(std::string_view cell) override {
    const result_column& column = columns_[next_];
    array_builder& builder = builders[next_];
    const bool is_typed = column.spelling == result_column::spelling::typed_cell;
    if ((is_typed && cell.empty()) || (column.is_converted && is_missing(cell)))
      builder.add_null();
    else if (column.categories != nullptr)
      builder.add_integer(column.categories->index_of(cell));
    else
      add(is_typed ? text_of_cell(cell) : cell);
    if (column.is_converted) spelled[next_].emplace_back(builder.last_value(), cell);
    end_cell();
  }

  std::vector<array_builder> builders;
  std::vector<spellings> spelled;

 private:
  bool is_missing(std::string_view cell) const {
    return is_all_nuls(cell) || marks_missing(strip_spaces(cell)) ||
           is_among_markers(cell, missing_);
  }
  void add(std::string_view text) {
    if (const auto outcome = builders[next_].add(text); outcome != array_builder::outcome::added)
      refuse(columns_[next_], text, outcome);
  }
  void end_cell() { next_ = next_ + 1 == columns_.size() ? 0 : next_ + 1; }

  const std::vector<result_column>& columns_;
  const std::string& missing_;
  std::size_t next_ = 0;
};

std::shared_ptr<const array> values_of(const result_column& column) {
  if (column.categories == nullptr) return nullptr;
  const type& indices = column.made.indices.value();
  const std::size_t bits =
      8 * indices.width - (indices.storage == storage::signed_integers ? 1 : 0);
  if (bits < 64 && column.categories->cells().size() > std::size_t{1} << bits)
    throw input_error(
        {},
        fmt::format("the dictionaries of column {} have more values than its indices can count",
                    quote_for_message(column.made.name)),
        "Cast it to wider indices.");
  array_builder values(column.made.values);
  for (const std::string& cell : column.categories->cells())
    if (const auto outcome = values.add(text_of_cell(cell));
        outcome != array_builder::outcome::added)
      refuse(column, cell, outcome);
  return std::make_shared<const array>(values.finish());
}

class table_collector final : public row_collector {
 public:
  explicit table_collector(const result_options& options)
      : options_(options),
        date_format_(checked_date_format(options.date_format)),
        missing_(join_markers(options.missing)) {}

  void start(const std::vector<output_column>& columns) override {
    columns_ = result_columns(columns, options_);
    spelled_.resize(columns_.size());
    for (const result_column& column : columns_) {
      made.fields.push_back(column.made);
      dictionaries_.push_back(values_of(column));
    }
  }

  std::unique_ptr<collected_rows> make_part() const override {
    return std::make_unique<part_builder>(columns_, date_format_, missing_);
  }

  void take(collected_rows& rows) override {
    auto& part = static_cast<part_builder&>(rows);
    if (part.builders[0].size() == 0) return;
    batch& added = made.batches.emplace_back(batch{part.builders[0].size()});
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      added.columns.emplace_back(part.builders[i].finish()).dictionary = dictionaries_[i];
      check_spellings(i, std::exchange(part.spelled[i], {}));
    }
  }

  table made;

 private:
  /// Keys that were grouped apart must not come out alike.
  void check_spellings(std::size_t column, const spellings& more) {
    for (const auto& [value, cell] : more)
      if (const std::string& first = spelled_[column].try_emplace(value, cell).first->second;
          first != cell)
        throw input_error({},
                          fmt::format("the keys {} and {} of {} are two groups, but one value of "
                                      "its type in key_types",
                                      quote_for_message(first), quote_for_message(cell),
                                      quote_for_message(columns_[column].made.name)),
                          "Keep the key as text, or spell it one way in the input.");
  }

  const result_options& options_;
  const std::string date_format_;
  const std::string missing_;
  std::vector<result_column> columns_;
  std::vector<std::shared_ptr<const array>> dictionaries_;
  std::vector<std::unordered_map<std::string, std::string>> spelled_;
};

}  // namespace

table table_of(report& found, const result_options& options) {
  table_collector collector(options);
  collect_rows(found, collector);
  return std::move(collector.made);
}

}  // namespace twinfold::arrow
