// Rows that are copied out of batches, as columns of their own.
#pragma once
#include <span>
#include <vector>

#include "columns/column.hpp"
#include "core/scratch_array.hpp"
#include "query/cpu/key_batch.hpp"

namespace twinfold::cpu {

/// A column that is ready to be copied: values of a fixed width, or else Arrow's views of text.
struct flat_column {
  detail::column_view values = {};
  /// Where some views are of long texts, the column that has those.
  const detail::column_view* long_texts = nullptr;
};

class routed_rows {
 public:
  std::size_t rows() const { return rows_; }
  std::size_t bytes() const { return bytes_; }

  /// The columns must have the types and scales of those before. Null ones are left out.
  void append(std::span<const flat_column> columns, row_list rows);
  void clear();

  /// Sets `columns`, which last until it is changed.
  void view(std::vector<detail::column_view>& columns);

 private:
  struct column {
    detail::storage stored = detail::storage::nulls;
    std::int32_t scale = 0;
    std::size_t width = 0;
    detail::scratch_array<char> values;
    std::vector<detail::word> validity;  // Empty for no nulls.
    detail::scratch_array<char> long_texts;
    const char* first_buffer = nullptr;
  };

  void append(const flat_column& from, row_list rows, column& to);

  std::vector<column> columns_;
  std::size_t rows_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace twinfold::cpu
