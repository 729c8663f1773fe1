#pragma once
#include <span>
#include <string_view>
#include <vector>

#include "formats/csv/plain_rows.hpp"

namespace twinfold::detail {

/// The first rows of a text, as one syntax reads them, without those that are blank.
class row_sample {
 public:
  struct row {
    std::string_view text;
    row_shape shape;
    bool follows_blank;
  };

  /// With `may_have_notes`, it looks for a title or notes above the header.
  row_sample(std::string_view text, const row_syntax& syntax, bool may_have_notes);

  std::size_t notes() const { return notes_; }
  /// The header and the rows below it.
  std::span<const row> table() const { return std::span(rows_).subspan(notes_); }

  /// The header's; 0 where there is none.
  std::size_t width() const { return table().empty() ? 0 : table().front().shape.fields; }
  /// The commonest that is over 1, and of equals the last; otherwise 1.
  std::size_t usual_width() const { return usual_width_; }
  std::size_t greatest_width() const;

  /// Whether most rows have one delimiter more than the header, at their end.
  bool end_in_extra_delimiter() const;

  /// The header's, without commas that may be part of a number or of a phrase.
  std::size_t sure_delimiters() const;

 private:
  row_syntax syntax_;
  std::vector<row> rows_;
  std::size_t usual_width_ = 1;
  std::size_t notes_ = 0;
};

}  // namespace twinfold::detail
