// A table that is not text but batches of typed columns, as Arrow's are.
//
// Jobs see its rows as they see those of a file. Only a null is missing, and it is the empty cell;
// so a text that is empty, or all NULs, has one more NUL as a cell.
#pragma once
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/byte_buffer.hpp"
#include "twinfold/io/row.hpp"

namespace twinfold::detail {

enum class value_kind { number, flag, moment, text, other };

struct typed_column {
  std::string name;
  value_kind kind;
};

enum class cell_form {
  text,    ///< As a person writes it: an ISO date, or `true`.
  key,     ///< What sorts right and loses nothing: a moment or a flag is its stored integer.
  number,  ///< The same, and read as a number.
};

struct cell_request {
  std::size_t column;
  cell_form form;
};

/// Where one column's cells go, among the rows of a `record_batch`.
struct cell_target {
  byte_buffer& text;
  field_span* spans;
  std::size_t span_step = 1;
  /// Where this is given, a number that it holds in full may be left out of `text`.
  fixed_point* numbers = nullptr;
  std::size_t number_step = 1;
};

class typed_batch {
 public:
  static constexpr std::size_t most_cells = 512;

  virtual ~typed_batch() = default;

  virtual std::size_t rows() const = 0;
  /// Writes up to `most_cells`. Any thread may call it.
  virtual void write(cell_request cells, std::size_t first_row, std::size_t count,
                     const cell_target& into) const = 0;
};

class typed_source {
 public:
  virtual ~typed_source() = default;

  virtual std::vector<typed_column> columns() const = 0;
  /// Comes before the first batch, with all that will be asked of them.
  virtual void start(std::span<const cell_request> cells) = 0;
  /// Null at the end. One thread calls it at a time. Throws input_error.
  virtual std::shared_ptr<const typed_batch> next() = 0;
};

/// Whether a text is one byte shorter than its cell, and equally whether a cell is one longer.
inline bool is_all_nuls(std::string_view text) {
  return text.empty() || (text[0] == '\0' && text.find_first_not_of('\0') == text.npos);
}

/// `cell` is not that of a null.
inline std::string_view text_of_cell(std::string_view cell) {
  return is_all_nuls(cell) ? cell.substr(1) : cell;
}

}  // namespace twinfold::detail
