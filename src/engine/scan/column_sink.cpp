#include "engine/scan/column_sink.hpp"

#include <algorithm>

#include "formats/csv/scanned_columns.hpp"

namespace twinfold::cpu {

using namespace detail;

void column_sink::pass_on(const record_batch& records,
                          void (column_sink::*take)(const column_batch&)) {
  if (records.count == 0) return;
  const std::size_t step = divide_up(records.count, divide_up(records.count, most_rows_));
  for (std::size_t first = 0; first < records.count; first += step) {
    const std::size_t rows = std::min(step, records.count - first);
    view_as_columns(records.part(first, rows), columns_);
    positions_.resize(needs_positions_ ? rows : 0);
    for (std::size_t row = 0; row < positions_.size(); ++row)
      positions_[row] = records.position_of(first + row).bits();
    try {
      (this->*take)({rows, columns_.data(), columns_.size(), positions_.data()});
    } catch (const column_fault& fault) {
      const bytes cell = columns_[fault.column].cell(fault.row);
      throw record_fault{cell.data(), std::string(cell), fault.cause, fault.remedy,
                         first + fault.row};
    }
  }
}

}  // namespace twinfold::cpu
