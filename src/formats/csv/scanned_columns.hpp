#pragma once
#include <vector>

#include "columns/column.hpp"
#include "formats/csv/layout.hpp"
#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::detail {

/// The fields that a scanner has found, on either device, as the columns that the job asked for.
/// Numbers are left as text, to be read once the rows have been filtered.
inline void view_as_columns(const record_batch& records, std::vector<column_view>& columns) {
  const record_layout& layout = *records.layout;
  const std::size_t first_number = layout.selected.size() - layout.styles.size();
  columns.resize(layout.batch_columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::size_t selected = layout.batch_columns[i];
    columns[i] = {
        .stored = storage::spanned_text,
        .width = records.width * sizeof(field_span),
        .values = reinterpret_cast<const char*>(records.fields + selected),
        .text = records.text,
        .text_end = records.text + records.text_size,
        .style = selected >= first_number ? layout.styles[selected - first_number] : number_style(),
        .missing_markers = layout.missing};
  }
}

}  // namespace twinfold::detail
