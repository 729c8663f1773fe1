// Writes a table in parts: many threads format rows, and one puts the parts together in order.
#pragma once
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "columns/output_column.hpp"
#include "core/byte_buffer.hpp"
#include "twinfold/io/output.hpp"

namespace twinfold::detail {

class table_writer;

/// Formats the rows of one part, a cell at a time.
class alignas(64) row_buffer {
 public:
  explicit row_buffer(const table_writer& writer);

  class cursor;

  /// A vector must be readable after `cell`, as one is after any entry.
  void add_text(std::string_view cell) {
    char* out = out_.room_for(cell.size() + 1);
    if (is_delimited() && !cell.empty() && copy_plain(cell, out, delimiters_)) [[likely]]
      end_cell(out + cell.size());
    else
      add_unusual(cell);
  }

  /// A header is quoted more readily, since a reader guesses the delimiter from it.
  void add_name(std::string_view name);

  /// Plain decimal digits, or nothing for a missing value.
  void add_number(std::string_view digits);

  /// A number that JSON has no digits for.
  void add_infinity(bool negative);

  /// The same as `add_number` in place: `print` writes up to `longest_printed` bytes and returns
  /// their end. Where it returns null instead, so that there is no cell, this returns false.
  static constexpr std::size_t longest_printed = 64;
  TWINFOLD_DETAIL_INLINE bool print_number(auto&& print) {
    char* out = out_.room_for(longest_printed + 1);
    char* end = print(out);
    if (end == nullptr) return false;
    if (is_delimited() && end != out) [[likely]]
      end_cell(end);
    else
      add_number(std::string(out, end));
    return true;
  }

  void end_row() { end_row_at(out_.data() + out_.size()); }

  std::string_view formatted() const { return out_.view(); }
  /// Of all the text that it has ever had.
  bool is_utf8() const { return is_utf8_; }
  void clear() { out_.clear(); }

 private:
  friend class table_writer;

  /// Returns false for a cell that needs quotes, or a check of its UTF-8.
  TWINFOLD_DETAIL_INLINE static bool copy_plain(std::string_view cell, char* out,
                                                byte_vector delimiters) {
    return copy_unless(cell, out, [=](byte_vector part) {
      return (part == delimiters) | (part == '"') | (part == '\n') | (part == '\r') |
             (part >= 0x80);
    });
  }

  void put(std::string_view text) { out_.append(text); }
  bool is_delimited() const { return format_ == format::csv || format_ == format::tsv; }
  bool is_json() const { return format_ == format::json || format_ == format::jsonl; }
  void begin_cell();
  /// Each cell is followed by a delimiter, which `end_row` replaces after the last.
  void end_cell(char* end) {
    out_.keep_to(end + 1);
    *end = static_cast<char>(delimiters_[0]);
  }
  void end_row_at(char* end) {
    end[-1] = is_json() ? '}' : '\n';
    column_ = 0;
  }
  void add_unusual(std::string_view cell);
  void put_bare(std::string_view prefix, std::string_view cell);
  void put_quoted(std::string_view prefix, std::string_view cell);

  byte_vector delimiters_;
  format format_;
  const std::vector<std::string>* cell_prefixes_;
  std::size_t column_ = 0;  // Kept only for JSON.
  bool is_utf8_ = true;
  byte_buffer out_;
};

/// Adds the usual cells of a delimited format with its place in a register, and leaves all others
/// to the buffer. Nothing else may use the buffer until `finish`.
class row_buffer::cursor {
 public:
  explicit cursor(row_buffer& rows) : rows_(rows), delimiters_(rows.delimiters_) { find_room(); }

  TWINFOLD_DETAIL_INLINE bool try_text(std::string_view cell) {
    if (cell.empty() || static_cast<std::ptrdiff_t>(cell.size()) >= end_ - next_ ||
        !copy_plain(cell, next_, delimiters_))
      return false;
    end_cell(next_ + cell.size());
    return true;
  }
  /// `print` is as for `print_number`, and writes some digits or returns null.
  TWINFOLD_DETAIL_INLINE bool try_number(auto&& print) {
    char* const end = end_ - next_ > std::ptrdiff_t{longest_printed} ? print(next_) : nullptr;
    if (end != nullptr) end_cell(end);
    return end != nullptr;
  }
  TWINFOLD_DETAIL_INLINE void use_buffer(auto&& use) {
    rows_.out_.keep_to(next_);
    use(rows_);
    find_room();
  }
  TWINFOLD_DETAIL_INLINE void end_row() { rows_.end_row_at(next_); }
  void finish() { rows_.out_.keep_to(next_); }

 private:
  TWINFOLD_DETAIL_INLINE void find_room() {
    constexpr std::size_t step = 4 << 10;
    next_ = rows_.out_.room_for(step);
    end_ = next_ + (rows_.is_delimited() ? step : 0);
  }
  TWINFOLD_DETAIL_INLINE void end_cell(char* end) {
    *end = static_cast<char>(delimiters_[0]);
    next_ = end + 1;
  }

  row_buffer& rows_;
  byte_vector delimiters_;
  char* next_ = nullptr;
  char* end_ = nullptr;
};

class table_writer {
 public:
  using sink = std::function<void(std::string_view)>;

  /// Writes the header, unless the format must see all rows first.
  table_writer(format chosen, std::vector<output_column> columns, sink output);
  /// A format that is aligned must know its widths before it writes a row, so it holds all rows,
  /// unless it has seen them once here. For the other formats, this does nothing.
  void measure(const std::function<void()>& write_all);

  /// What a part has formatted.
  void write(std::string_view text);
  void finish();

 private:
  friend class row_buffer;

  bool is_aligned() const { return format_ == format::table || format_ == format::markdown; }
  void widen_for(std::string_view rows);
  std::string rule_under_header() const;
  void write_aligned(std::string_view rows);

  format format_;
  std::vector<output_column> columns_;
  sink output_;
  std::vector<std::string> cell_prefixes_;  // What goes before each cell of a row.
  bool has_rows_ = false;
  std::string held_;  // For an aligned format: printable cells between tabs and line feeds.
  std::vector<std::size_t> widths_;
  enum class stage { holding, measuring, measured, writing } stage_ = stage::holding;
};

}  // namespace twinfold::detail
