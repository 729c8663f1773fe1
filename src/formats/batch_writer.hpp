// Formats column batches as the rows of a table.
#pragma once
#include <span>
#include <vector>

#include "columns/printing.hpp"
#include "formats/table_writer.hpp"

namespace twinfold::detail {

/// Any thread may use it.
class batch_writer {
 public:
  batch_writer(std::span<const output_column> columns, const zone_rules& zones);

  /// A vector must be readable after each pointed text that is not in a dictionary, and a
  /// null one must be empty.
  void add_rows(const column_batch& batch, row_buffer& out) const;

 private:
  struct printed_column {
    value_printer printer;
    bool is_number;
  };

  void add_any(std::size_t index, const column_view& column, std::size_t row, byte_buffer& text,
               row_buffer& out) const;

  std::vector<printed_column> columns_;
};

}  // namespace twinfold::detail
