#pragma once
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/csv/opening/cell_kinds.hpp"
#include "formats/csv/plain_rows.hpp"

namespace twinfold::detail {

/// Whether `row` is only drawn with dashes or the like, and has `least` of them in a run.
bool is_ruled_line(std::string_view row, char delimiter, std::size_t least = 3);

/// The delimiters of `row`, without commas that may be part of a number or of a phrase.
std::size_t count_sure_delimiters(std::string_view row, dialect rules);

/// Whether the first row of `text` is like `a, b, c`. Its last cell may be empty.
bool has_spaces_after_delimiters(std::string_view text, const row_syntax& syntax);

/// The first rows of a text, as one syntax reads them, without blank ones and ruled lines.
class row_sample {
 public:
  static constexpr std::size_t most_rows = 256;

  struct row {
    std::string_view text;  ///< Without its line end.
    row_shape shape;
    bool follows_blank;

    std::size_t width() const { return shape.fields; }
  };

  /// `missing` is as `is_among_markers` takes it.
  row_sample(std::string_view text, const row_syntax& syntax, std::string_view missing = {});

  const row_syntax& syntax() const { return syntax_; }
  std::span<const row> rows() const { return rows_; }
  std::size_t size() const { return rows_.size(); }
  const row& operator[](std::size_t index) const { return rows_[index]; }

  /// The commonest that is over 1, and of equals the last; otherwise 1.
  std::size_t usual_width() const { return usual_width_; }
  /// How many rows from `first` on have that width.
  std::size_t count_of_width(std::size_t width, std::size_t first) const;

  /// All the text from that row on, unless it is so long that it may be cut off.
  std::string_view last_text_from(std::size_t index) const;

  bool ends_in_delimiter(std::size_t index) const;
  /// Whether most rows from `header` on have one delimiter more than it, at their end.
  bool end_in_extra_delimiter(std::size_t header) const;

  // A row is split when it is first asked for. One with an unclosed quote has no cells.
  const std::vector<std::string>& cells(std::size_t index) const { return split(index).cells; }
  std::span<const cell_kind> kinds(std::size_t index) const { return split(index).kinds; }

  cell_kind kind_of(std::string_view cell) const { return kind_of_cell(cell, missing_); }
  /// Judged by some rows from `first` on that have about that width.
  std::vector<column_kind> columns_from(std::size_t first, std::size_t width) const;

 private:
  struct split_cells {
    std::vector<std::string> cells;
    std::vector<cell_kind> kinds;
  };

  const split_cells& split(std::size_t index) const;

  std::string_view text_;
  row_syntax syntax_;
  std::string_view missing_;
  std::vector<row> rows_;
  mutable std::vector<split_cells> split_;
  std::size_t usual_width_ = 1;
};

}  // namespace twinfold::detail
