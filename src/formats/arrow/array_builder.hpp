#pragma once
#include <cstdint>
#include <memory>
#include <vector>

#include "columns/categories.hpp"
#include "core/byte_buffer.hpp"
#include "formats/arrow/table.hpp"

namespace twinfold::arrow {

/// Makes an array of one type out of columns.
class array_builder {
 public:
  /// What it throws for a value that its type cannot hold.
  struct refusal {
    std::size_t row;
    bool is_too_much_text = false;
  };

  /// It takes room for `rows`, which is the most that it may get.
  array_builder(column_type type, std::size_t rows);

  /// Takes values of its own type, any text for text, and a result's exact numbers for int64,
  /// float64 and decimals of 16 bytes. Only a float is rounded.
  void append(const detail::column_view& column, std::size_t rows);
  /// For a type of integers: the place of each value among `known`.
  void append_places(const detail::column_view& column, std::size_t rows,
                     const detail::categories& known);

  /// Whether a double has stood for a whole number that it is not.
  bool has_rounded_integers() const { return has_rounded_integers_; }
  array finish() &&;

 private:
  struct buffers {
    std::vector<std::uint8_t> validity;
    std::unique_ptr<char[]> values;
    detail::byte_buffer text;
    std::int64_t text_size = 0;
  };

  void set_null(std::size_t row);
  char* value_at(std::size_t row) const {
    return made_->values.get() + (size_ + row) * type_.width;
  }
  void append_fixed(const detail::column_view& column, std::size_t rows);
  void append_texts(const detail::column_view& column, std::size_t rows);
  void append_exact(const detail::column_view& column, std::size_t rows);
  void check_utf8(const detail::column_view& column, std::size_t rows) const;

  column_type type_;
  std::size_t capacity_;
  std::shared_ptr<buffers> made_ = std::make_shared<buffers>();
  std::size_t size_ = 0;
  std::int64_t nulls_ = 0;
  bool has_rounded_integers_ = false;
};

}  // namespace twinfold::arrow
