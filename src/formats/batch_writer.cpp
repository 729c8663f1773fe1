#include "formats/batch_writer.hpp"

#include "columns/number_forms.hpp"
#include "core/digits.hpp"

namespace twinfold::detail {
namespace {

[[gnu::noinline]] void add_unusual_cell(const fixed_point& cell, const char* text,
                                        row_buffer& out) {
  if (cell.scale == fixed_point::missing) return out.add_number({});
  if (cell.scale == infinite_scale) return out.add_infinity(cell.units() < 0);
  if (cell.scale == result_scale::text || cell.scale == result_scale::date)
    return out.add_text(text_of(cell, text));
  out.add_number(to_decimal(cell, text).to_string());
}

/// Null for a cell that is not a finite number of a few digits.
TWINFOLD_DETAIL_INLINE char* print_cell(const fixed_point& cell, char* digits) {
  if (cell.scale == 0 && cell.high == 0) return print_integer(cell.low, digits);
  return cell.scale < infinite_scale || cell.scale == result_scale::binary
             ? print_number(cell, digits)
             : nullptr;
}

void add_cell(const fixed_point& cell, const char* text, row_buffer& out) {
  if (!out.print_number([&](char* digits) { return print_cell(cell, digits); }))
    add_unusual_cell(cell, text, out);
}

/// A column's cells, where they are of one of the two usual kinds.
struct usual_cells {
  const bytes* texts = nullptr;
  const fixed_point* numbers = nullptr;

  explicit usual_cells(const column_view& column) {
    if (column.stored == storage::exact_numbers)
      numbers = reinterpret_cast<const fixed_point*>(column.values);
    else if (column.stored == storage::pointed_text && !column.is_dictionary())
      texts = reinterpret_cast<const bytes*>(column.values);
  }
};

}  // namespace

batch_writer::batch_writer(std::span<const output_column> columns, const zone_rules& zones) {
  for (const output_column& column : columns)
    columns_.push_back({value_printer(column.source.values, zones), column.is_number});
}

void batch_writer::add_any(std::size_t index, const column_view& column, std::size_t row,
                           byte_buffer& text, row_buffer& out) const {
  const usual_cells cells(column);
  if (cells.numbers != nullptr) return add_cell(cells.numbers[row], column.text, out);
  if (column.is_null(row)) return out.add_number({});
  const bool is_number = columns_[index].is_number;
  if (cells.texts != nullptr) {
    // A key that an expression gives has its digits, unless it is infinite or a label.
    const bytes cell = cells.texts[row];
    return is_number && is_digit(cell[cell.size() - 1]) ? out.add_number(cell) : out.add_text(cell);
  }
  if (is_number && column.width <= sizeof(int128))
    return add_cell(column.number(row), nullptr, out);
  text.clear();
  columns_[index].printer.append(column, row, text);
  is_number ? out.add_number(text.view()) : out.add_text(text.view());
}

void batch_writer::add_rows(const column_batch& batch, row_buffer& out) const {
  const std::vector<usual_cells> columns(batch.columns, batch.columns + batch.column_count);
  byte_buffer text;
  row_buffer::cursor cursor(out);
  for (std::size_t row = 0, rows = batch.rows; row < rows; ++row) {
    for (const usual_cells& cells : columns) {
      if (cells.texts != nullptr && cursor.try_text(cells.texts[row])) continue;
      const auto print = [&](char* digits) { return print_cell(cells.numbers[row], digits); };
      if (cells.numbers != nullptr && cursor.try_number(print)) continue;
      const auto index = static_cast<std::size_t>(&cells - columns.data());
      cursor.use_buffer(
          [&](row_buffer& buffer) { add_any(index, batch.columns[index], row, text, buffer); });
    }
    cursor.end_row();
  }
  cursor.finish();
}

}  // namespace twinfold::detail
