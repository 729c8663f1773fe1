#include "formats/arrow/table_text.hpp"

#include <algorithm>

#include "core/interruption.hpp"
#include "formats/batch_writer.hpp"

namespace twinfold::arrow {

using namespace detail;

void write_text(const table& rows, format chosen, std::size_t most_rows, const zone_rules& zones,
                const table_writer::sink& output) {
  std::vector<output_column> columns;
  columns.reserve(rows.fields.size());
  for (const field& each : rows.fields)
    columns.push_back({.name = each.name, .is_number = each.values.is_number(), .source = each});
  const batch_writer formatter(columns, zones);
  table_writer writer(chosen, columns, output);
  row_buffer out(writer);

  std::vector<column_view> views(columns.size());
  for (const batch& each : rows.batches) {
    for (std::size_t first = 0; first < each.rows && most_rows != 0;) {
      interruption_scope::poll();
      const std::size_t count = std::min({column_batch::most_rows, each.rows - first, most_rows});
      for (std::size_t i = 0; i < views.size(); ++i)
        views[i] = view_of(rows.fields[i], each.columns[i]).from(first);
      out.clear();
      formatter.add_rows({count, views.data(), views.size()}, out);
      writer.write(out);
      first += count;
      most_rows -= count;
    }
  }
  writer.finish();
}

}  // namespace twinfold::arrow
