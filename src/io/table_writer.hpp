// Writes a table in parts: many threads format rows, and one puts the parts together in order.
#pragma once
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/byte_buffer.hpp"
#include "twinfold/io/output.hpp"

namespace twinfold::detail {

struct output_column {
  std::string name;
  bool is_number = false;
};

class table_writer;

/// Formats the rows of one part, a cell at a time.
class row_buffer {
 public:
  explicit row_buffer(const table_writer& writer);

  /// A word must be readable after `cell`, as one is after any entry.
  void add_text(std::string_view cell);
  /// Plain decimal digits, or nothing for a missing value.
  void add_number(std::string_view digits);
  void end_row();

  std::string_view formatted() const { return out_.view(); }
  std::size_t size() const { return rows_; }
  void clear() {
    out_.clear();
    rows_ = 0;
  }

 private:
  void put(std::string_view text) { out_.append(text); }
  void begin_cell();
  bool add_unquoted(std::string_view cell);
  void add_escaped(std::string_view cell);

  format format_;
  const std::vector<std::string>* cell_prefixes_;
  std::size_t column_ = 0;
  std::size_t rows_ = 0;
  byte_buffer out_;
};

class table_writer {
 public:
  using sink = std::function<void(std::string_view)>;

  /// Writes the header, unless the format must see all rows first.
  table_writer(format chosen, std::vector<output_column> columns, sink output);

  void write(const row_buffer& part);
  void finish();

 private:
  friend class row_buffer;

  void write_aligned();

  format format_;
  std::vector<output_column> columns_;
  sink output_;
  std::vector<std::string> cell_prefixes_;  // What goes before each cell of a row.
  bool has_rows_ = false;
  std::string held_;  // For `format::table`: printable cells between tabs and line feeds.
};

}  // namespace twinfold::detail
