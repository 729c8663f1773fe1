#include "trees/data/row_decoder.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "formats/csv/opening/number_styles.hpp"
#include "formats/input_plan.hpp"
#include "trees/data/nearest_float.hpp"
#include "trees/portable_math.hpp"

namespace twinfold::trees {
namespace {

using detail::fixed_point;

constexpr float missing_value = std::numeric_limits<float>::quiet_NaN();

[[noreturn]] void refuse(bytes cell, const char* cause, const char* remedy) {
  throw detail::record_fault{cell.data(), std::string(cell), cause, remedy};
}

float if_missing(bytes cell, role of) {
  if (of == role::feature) return missing_value;
  refuse(cell,
         of == role::target   ? "the target is missing"
         : of == role::weight ? "the weight is missing"
         : of == role::query  ? "the query is missing"
                              : "the base margin is missing",
         "Fill it in, or leave such rows out with --skip-bad-rows.");
}

[[noreturn]] void refuse_label(bytes cell) {
  refuse(cell, "no training row has that class",
         "Correct it, or leave such rows out with --skip-bad-rows.");
}

/// How a model from Python names the category that a frame's CSV spells `True` or `2.0`.
std::string_view plain_spelling(std::string_view cell) {
  for (const std::string_view flag : {"true", "false"})
    if (detail::equal_but_for_case(cell, flag)) return flag;
  const bool is_whole =
      cell.ends_with(".0") && cell.find_first_not_of("-0123456789") == cell.size() - 2;
  return is_whole ? cell.substr(0, cell.size() - 2) : cell;
}

/// Tells a fault which record it is of.
void for_each_row(const detail::record_batch& batch, auto&& visit) {
  std::size_t record = 0;
  try {
    for (; record < batch.count; ++record) visit(batch.get<row>(record));
  } catch (detail::record_fault& fault) {
    fault.record = record;
    throw;
  }
}

}  // namespace

dictionary dictionary_of(const std::vector<std::string>& texts) {
  dictionary codes;
  for (std::uint32_t code = 0; code < texts.size(); ++code) codes.emplace(texts[code], code);
  return codes;
}

std::optional<std::uint32_t> find_category(const dictionary& codes, std::string_view text) {
  auto found = codes.find(text);
  if (found == codes.end()) found = codes.find(plain_spelling(text));
  return found == codes.end() ? std::nullopt : std::optional(found->second);
}

row_decoder::row_decoder(const table_input& table, std::vector<column_reading> columns,
                         bool is_training, const std::vector<std::size_t>& kept)
    : columns_(std::move(columns)),
      missing_markers_(detail::join_markers(plan_of(table).table.missing)),
      is_training_(is_training),
      input_(table) {
  std::vector<std::size_t> texts = kept;
  std::vector<std::size_t> numbers;
  for (const column_reading& column : columns_) {
    std::vector<std::size_t>& alike = column.is_text ? texts : numbers;
    places_.push_back(alike.size());
    alike.push_back(column.position);
    if (column.is_guessed && column.is_text) numbers.push_back(column.position);
    if (column.is_guessed) guessed_places_.push_back(numbers.size() - 1);
  }
  first_number_ = texts.size();
  input_ = table.select(texts, numbers);
}

float row_decoder::read_text(bytes cell, std::size_t column, decoding_notes* notes) const {
  const column_reading& how = columns_[column];
  const dictionary* codes = how.codes != nullptr ? how.codes
                            : notes != nullptr   ? &notes->learnt[column]
                                                 : nullptr;
  if (codes != nullptr)
    if (const auto found = codes->find(std::string_view(cell)); found != codes->end())
      return how.codes != nullptr ? static_cast<float>(found->second)
                                  : same_bits<float>(found->second);
  if ((detail::marks_missing(detail::strip_spaces(cell)) ||
       detail::is_among_markers(cell, missing_markers_)) &&
      std::ranges::find(how.as_category, std::string_view(cell)) == how.as_category.end())
    return if_missing(cell, how.role);
  if (how.codes != nullptr)
    if (const auto found = find_category(*codes, cell)) return static_cast<float>(*found);
  if (how.codes != nullptr && how.role == role::target) refuse_label(cell);
  if (notes == nullptr) return missing_value;
  if (how.codes != nullptr) {
    ++notes->unseen[column];
    return missing_value;
  }
  dictionary& learnt = notes->learnt[column];
  const auto code = static_cast<std::uint32_t>(learnt.size());
  learnt.emplace(std::string(cell), code);
  return same_bits<float>(code);
}

float row_decoder::read(const row& cells, std::size_t column, decoding_notes* notes) const {
  const column_reading& how = columns_[column];
  if (how.is_text) return read_text(cells[places_[column]], column, notes);
  const bytes cell = cells[first_number_ + places_[column]];
  const fixed_point& number = fixed_point_in(cells, places_[column]);
  if (number.scale == fixed_point::missing) return if_missing(cell, how.role);
  // A frame's flags are numbers to a model from Python, and words in the frame's CSV.
  if (number.scale == fixed_point::invalid && !is_training_ && how.role == role::feature)
    if (const std::string_view word = plain_spelling(cell); word == "true" || word == "false")
      return word == "true" ? 1 : 0;
  if (number.scale == fixed_point::invalid)
    refuse(
        cell, "that is not a finite number",
        is_training_ && (how.role == role::feature || how.role == role::target)
            ? "If that text marks a missing value, declare it with --missing. If the column "
              "holds categories, name it in --categorical."
            : "Correct the cell. If that text marks a missing value, declare it with --missing.");
  const float value = nearest_float(cell, number);
  if (std::isinf(value))
    refuse(cell, "that number is out of range", "A model holds 32-bit floats, up to 3.4e38.");
  if (value < 0 && !how.may_be_negative)
    refuse(cell,
           how.role == role::weight ? "a weight cannot be negative"
                                    : "this objective's target cannot be negative",
           "Correct it, or leave such rows out with --skip-bad-rows.");
  if (!how.labels.empty() && !std::ranges::binary_search(how.labels, value)) refuse_label(cell);
  return value;
}

void row_decoder::decode(const detail::record_batch& batch, float* out,
                         decoding_notes& notes) const {
  for_each_row(batch, [&](const row& cells) {
    for (std::size_t i = 0; i < columns_.size(); ++i) *out++ = read(cells, i, &notes);
  });
}

void row_decoder::try_out(const detail::record_batch& batch) const {
  for_each_row(batch, [&](const row& cells) {
    for (std::size_t i = 0; i < columns_.size(); ++i) read(cells, i, nullptr);
  });
}

}  // namespace twinfold::trees
