#pragma once
#include <vector>

#include "columns/column.hpp"
#include "core/byte_buffer.hpp"

namespace twinfold::detail {

/// Joins the short batches of a column into a long one, in the form that takes the fewest bytes.
/// Their values have a fixed width, or are spanned text.
class column_collector {
 public:
  /// Codes can follow only those of the same dictionary, which must last until `clear`.
  bool can_append(const column_view& more) const;
  void append(const column_view& more, std::size_t rows);
  std::size_t bytes() const { return items_.size() + text_.size(); }
  column_view view();
  void clear();

 private:
  void append_validity(bitmap valid, std::size_t rows);

  column_view kind_;
  std::size_t rows_ = 0;
  byte_buffer items_;  // Codes, values or spans.
  byte_buffer text_;
  std::vector<word> validity_;
};

}  // namespace twinfold::detail
