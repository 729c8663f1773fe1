#include "formats/arrow/write_table.hpp"

#include <algorithm>

#include "core/interruption.hpp"

namespace twinfold::arrow {

using namespace detail;

void write_table(const table& rows, format chosen, std::size_t most_rows, const zone_rules& zones,
                 const result_writer::sink& output) {
  std::vector<output_column> columns;
  columns.reserve(rows.fields.size());
  for (const field& each : rows.fields)
    columns.push_back({.name = each.name, .is_number = each.values.is_number(), .source = each});
  const auto writer = make_writer(chosen, columns, {zones}, output);
  const auto encoder = writer->make_encoder();

  std::vector<column_view> views(columns.size());
  for (const batch& each : rows.batches) {
    for (std::size_t first = 0; first < each.rows && most_rows != 0;) {
      interruption_scope::poll();
      const std::size_t count = std::min({column_batch::most_rows, each.rows - first, most_rows});
      for (std::size_t i = 0; i < views.size(); ++i)
        views[i] = view_of(rows.fields[i], each.columns[i]).from(first);
      encoder->clear();
      encoder->add_rows({count, views.data(), views.size()});
      writer->write(encoder->encoded());
      first += count;
      most_rows -= count;
    }
  }
  writer->finish();
}

}  // namespace twinfold::arrow
