#include "formats/arrow/table_text.hpp"

#include <algorithm>

#include "core/interruption.hpp"
#include "formats/arrow/cell_printer.hpp"
#include "query/finish/number_forms.hpp"

namespace twinfold::arrow {
namespace {

using namespace detail;

void add_cell(std::string_view cell, bool is_number, row_buffer& out) {
  if (cell.empty()) return out.add_number(cell);
  if (!is_number || cell.ends_with("inf")) return out.add_text(text_of_cell(cell));
  if (cell.find('e') == std::string_view::npos) return out.add_number(cell);
  out.add_number(from_text(cell).to_string());
}

}  // namespace

void write_text(const table& rows, format chosen, std::size_t most_rows, const zone_rules& zones,
                const table_writer::sink& output) {
  std::vector<output_column> columns;
  std::vector<cell_printer> printers;
  for (const field& each : rows.fields) {
    columns.push_back({each.name, each.values.kind() == value_kind::number});
    printers.emplace_back(each, cell_form::text, zones);
  }
  table_writer writer(chosen, columns, output);
  row_buffer out(writer);

  const std::size_t width = columns.size();
  byte_buffer text;
  std::vector<field_span> spans(typed_batch::most_cells * width);
  for (const batch& each : rows.batches) {
    for (std::size_t first = 0; first < each.rows && most_rows != 0;) {
      interruption_scope::poll();
      const std::size_t count = std::min({typed_batch::most_cells, each.rows - first, most_rows});
      text.clear();
      for (std::size_t i = 0; i < width; ++i)
        printers[i].write(each.columns[i], first, count, {text, &spans[i], width});
      out.clear();
      for (std::size_t record = 0; record < count; ++record) {
        const row cells(text.data(), &spans[record * width], width);
        for (std::size_t i = 0; i < width; ++i) add_cell(cells[i], columns[i].is_number, out);
        out.end_row();
      }
      writer.write(out);
      first += count;
      most_rows -= count;
    }
  }
  writer.finish();
}

}  // namespace twinfold::arrow
