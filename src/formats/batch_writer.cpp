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

TWINFOLD_DETAIL_INLINE void add_cell(const fixed_point& cell, const char* text, row_buffer& out) {
  const bool is_printed = out.print_number([&](char* digits) -> char* {
    if (cell.scale == 0 && cell.high == 0) return print_integer(cell.low, digits);
    return cell.scale < infinite_scale || cell.scale == result_scale::binary
               ? print_number(cell, digits)
               : nullptr;
  });
  if (!is_printed) add_unusual_cell(cell, text, out);
}

}  // namespace

batch_writer::batch_writer(std::span<const output_column> columns, const zone_rules& zones) {
  for (const output_column& column : columns)
    columns_.push_back({value_printer(column.source.values, zones), column.is_number});
}

void batch_writer::add_other(std::size_t index, const column_view& column, std::size_t row,
                             byte_buffer& text, row_buffer& out) const {
  if (column.is_null(row)) return out.add_number({});
  const bool is_number = columns_[index].is_number;
  if (is_number && column.width <= sizeof(int128))
    return add_cell(column.number(row), nullptr, out);
  text.clear();
  columns_[index].printer.append(column, row, text);
  is_number ? out.add_number(text.view()) : out.add_text(text.view());
}

void batch_writer::add_rows(const column_batch& batch, row_buffer& out) const {
  byte_buffer text;
  for (std::size_t row = 0; row < batch.rows; ++row) {
    for (std::size_t i = 0; i < batch.column_count; ++i) {
      const column_view& column = batch.columns[i];
      if (column.stored == storage::exact_numbers)
        add_cell(reinterpret_cast<const fixed_point*>(column.values)[row], column.text, out);
      else if (column.stored == storage::pointed_text && !column.is_dictionary() &&
               column.validity[row])
        out.add_text(reinterpret_cast<const bytes*>(column.values)[row]);
      else
        add_other(i, column, row, text, out);
    }
    out.end_row();
  }
}

}  // namespace twinfold::detail
