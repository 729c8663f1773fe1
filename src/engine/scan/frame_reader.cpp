#include "engine/scan/frame_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "columns/date_time.hpp"
#include "core/text.hpp"
#include "formats/arrow/table.hpp"

namespace twinfold::detail {
namespace {

std::vector<column_request> requests_of(const input_plan& plan) {
  if (plan.takes_columns) return plan.requests;
  const std::size_t count = plan.selected.size();
  if (plan.kind == record_kind::items || (plan.kind != record_kind::rows && count != 1))
    throw input_error({plan.sources[0].name()}, fmt::format("it has {}", counted(count, "column")),
                      "Read it with rows(), or select the one whose lines or words are wanted.");
  if (plan.kind != record_kind::rows) return {{0, column_form::text}};
  std::vector<column_request> requests;
  requests.reserve(plan.selected.size());
  for (const std::size_t position : plan.selected)
    requests.push_back({position, column_form::text});
  return requests;
}

}  // namespace

frame_columns::frame_columns(const input_plan& plan) : plan_(plan), requests_(requests_of(plan)) {
  column_source& source = *plan.typed();
  for (const column_request request : requests_) {
    described_column& added =
        columns_.emplace_back(described_column{&source.field_at(request.column)});
    const column_type& type = added.described->values;
    check_form(*added.described, request.form, plan.sources[0].name());
    if (request.form == column_form::local_time)
      added.zone = std::make_unique<zone_offsets>(type.zone, source.zones());
    else if (!plan.takes_columns || needs_cast(request, type))
      added.printer.emplace(type, source.zones());
  }
}

bool frame_columns::needs_casts() const {
  return plan_.kind == record_kind::words ||
         std::ranges::any_of(
             columns_, [](const described_column& each) { return each.printer || each.zone; });
}

input_error frame_columns::error_at(std::uint64_t frame_row, const std::string& cause,
                                    const std::string& remedy) const {
  const auto [name, row] = plan_.typed()->locate(frame_row);
  return {{name.empty() ? plan_.sources[0].name() : name},
          plan_.kind == record_kind::rows ? fmt::format("the row at index {}: {}", row, cause)
                                          : fmt::format("a row from index {} on: {}", row, cause),
          remedy};
}

input_error frame_columns::refusal(const column_view& stored, std::size_t row,
                                   std::uint64_t frame_row, std::size_t column,
                                   const std::string& cause) const {
  const field& described = *columns_[column].described;
  byte_buffer held;
  if (!stored.is_null(row))
    value_printer(described.values, plan_.typed()->zones()).append(stored, row, held);
  return error_at(frame_row,
                  fmt::format("column {} holds {}: {}", quote_for_message(described.name),
                              quote_for_message(held.view()), cause),
                  "Correct the value, make it null, or leave the row out.");
}

input_error frame_columns::refusal(const record_batch& records, std::uint64_t frame_row,
                                   const record_fault& fault) const {
  const row cells = records.get<row>(fault.record);
  std::string subject = fault.thrown ? "" : "it holds " + quote_for_message(fault.held) + ": ";
  for (std::size_t i = cells.size(); i-- > 0;) {
    if (cells[i].data() != fault.at || subject.empty()) continue;
    subject.replace(0, 2, "column " + quote_for_message(columns_[i].described->name));
    break;
  }
  return error_at(frame_row + (plan_.kind == record_kind::rows ? fault.record : 0),
                  subject + fault.cause, fault.remedy);
}

column_batch frame_reader::as_columns(const column_chunk& chunk, std::size_t first,
                                      std::size_t rows, std::uint64_t frame_row,
                                      const std::vector<bool>* only) {
  views_.resize(chunk.columns.size());
  for (std::size_t i = 0; i < views_.size(); ++i) {
    if (only != nullptr && !(*only)[i]) continue;
    const auto& [described, printer, zone] = columns_.columns_[i];
    column_view& view = views_[i] = chunk.columns[i].from(first);
    if (chunk.to_host) continue;
    if (!chunk.has_checked_codes) arrow::check_codes(view, rows, columns_.plan().sources[0].name());
    if (zone)
      view = casters_[i].to_local_time(view, rows,
                                       described->values.units_per_day / seconds_per_day, *zone);
    if (printer) view = casters_[i].to_text(view, rows, *printer);
  }
  if (columns_.plan().kind == record_kind::words && is_text(views_[0].stored))
    std::tie(views_[0], rows) = words_.to_words(views_[0], rows);
  return {rows, views_.data(), views_.size(), nullptr, frame_row};
}

void frame_reader::print_column(const column_view& column, std::size_t index, std::size_t rows) {
  const std::size_t width = columns_.requests().size();
  const std::size_t number_count = columns_.plan().number_count;
  const auto& [described, printer, zone] = columns_.columns_[index];
  const bool has_numbers =
      !described->values.is_text() && described->values.precision <= wide_digits;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t begin = text_.size();
    if (!column.is_null(row)) printer.value().append(column, row, text_);
    const std::size_t size = text_.size() - begin;
    spans_[row * width + index] = {static_cast<std::uint32_t>(begin),
                                   static_cast<std::uint32_t>(begin + size)};
    if (size == 0) text_.push_back('\0');  // So that a fault's place tells its column.
    if (index + number_count < width) continue;
    fixed_point& number = numbers_[row * number_count + index + number_count - width];
    number = column.is_null(row) ? missing_number()
             : has_numbers       ? at_home_if_possible(column.number(row))
                                 : read_any_fixed_point(text_.view().substr(begin, size), {});
    if (number.scale == infinite_scale) number = {.scale = fixed_point::invalid};
  }
}

/// For lines and words, among which there are no nulls. Returns how many there are.
std::size_t frame_reader::print_texts(column_view column, std::size_t rows) {
  column = casters_[0].to_text(column, rows, columns_.columns_[0].printer.value());
  if (columns_.plan().kind == record_kind::words)
    std::tie(column, rows) = words_.to_words(column, rows);
  spans_.clear();
  for (std::size_t row = 0; row < rows; ++row) {
    if (column.is_null(row)) continue;
    const auto begin = static_cast<std::uint32_t>(text_.size());
    text_.append(column.cell(row));
    spans_.push_back({begin, static_cast<std::uint32_t>(text_.size())});
  }
  return spans_.size();
}

record_batch frame_reader::as_records(const column_chunk& chunk, std::size_t first,
                                      std::size_t rows, std::uint64_t frame_row) {
  const input_plan& plan = columns_.plan();
  const std::size_t width = chunk.columns.size();
  text_.clear();
  spans_.resize(rows * width);
  numbers_.resize(rows * plan.number_count);
  for (std::size_t i = 0; i < width; ++i) {
    const column_view column = chunk.columns[i].from(first);
    arrow::check_codes(column, rows, plan.sources[0].name());
    if (plan.kind == record_kind::rows)
      print_column(column, i, rows);
    else
      rows = print_texts(column, rows);
  }
  if (text_.size() > 4 * longest_record)
    throw input_error(
        {plan.sources[0].name()},
        fmt::format("{} from index {} on hold over 1 GiB", counted(rows, "row"), frame_row),
        "Give it in smaller batches.");
  std::fill_n(text_.room_for(text_padding), text_padding, '\0');

  // A row's position is its index. Words count up from there, with room for 2^24 in each row.
  constexpr int word_bits = 24;
  start_ = {0, {0, plan.kind == record_kind::words ? frame_row << word_bits : frame_row}};
  if (before_rows_.size() < rows) {
    before_rows_.resize(rows);
    std::iota(before_rows_.begin(), before_rows_.end(), ~std::uint32_t{0});
  }
  return {text_.data(),
          text_.size(),
          spans_.data(),
          static_cast<std::uint32_t>(width),
          static_cast<std::uint32_t>(rows),
          numbers_.data(),
          plan.number_count,
          {&start_, 1, 0, before_rows_.data(), 1}};
}

}  // namespace twinfold::detail
