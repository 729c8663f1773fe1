#pragma once
#include <cstddef>
#include <cstdint>

#include "twinfold/core/bytes.hpp"
#include "twinfold/io/number.hpp"

namespace twinfold {
namespace detail {

/// Where a field, a line or a word lies in the text of its chunk.
struct alignas(8) field_span {
  std::uint32_t begin;
  std::uint32_t end;
};

}  // namespace detail

/// One row of a table, as `map` sees it. Its bytes are valid until `map` returns.
class row {
 public:
  TWINFOLD_HOST_DEVICE row(const char* text, const detail::field_span* fields, std::size_t size,
                           const detail::fixed_point* numbers = nullptr)
      : text_(text), fields_(fields), size_(size), numbers_(numbers) {}

  /// The number of selected columns.
  TWINFOLD_HOST_DEVICE std::size_t size() const { return size_; }

  /// The cell of a selected column, with its quoting undone. `column` must be below size().
  TWINFOLD_HOST_DEVICE bytes operator[](std::size_t column) const {
    const detail::field_span field = fields_[column];
    return {text_ + field.begin, field.end - field.begin};
  }

  /// The cell of one of the `numbers` that `table_input::select` was given, counted among those.
  TWINFOLD_HOST_DEVICE twinfold::number number(std::size_t index) const {
    return twinfold::number(numbers_[index]);
  }

  TWINFOLD_HOST_DEVICE friend const detail::fixed_point& fixed_point_in(const row& cells,
                                                                        std::size_t index) {
    return cells.numbers_[index];
  }

 private:
  const char* text_;
  const detail::field_span* fields_;
  std::size_t size_;
  const detail::fixed_point* numbers_;
};

}  // namespace twinfold
