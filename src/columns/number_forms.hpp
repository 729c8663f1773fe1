// The host's side of exact numbers: those of any length, and the way to them and back.
#pragma once
#include <span>
#include <string>
#include <string_view>

#include "columns/result_cell.hpp"
#include "columns/sortable_number.hpp"
#include "core/byte_buffer.hpp"
#include "core/decimal.hpp"

namespace twinfold::detail {

/// `words` is a two's complement integer, lowest word first.
decimal from_words(std::span<const word> words, int scale);
decimal from_digits(number_text number);
inline decimal from_text(std::string_view text) { return from_digits(scan_number(text)); }
/// Takes what `sortable_number` wrote for a finite number.
decimal from_sortable(std::string_view sortable);

/// A finite number of a result, whose column has `text`.
decimal to_decimal(const fixed_point& cell, const char* text = nullptr);
/// The same as the nearest double, for any number.
double to_double(const fixed_point& cell, const char* text);

/// Makes the cells of a result that need text, and holds that.
class cell_store {
 public:
  const char* text() const { return text_.data(); }
  void clear() { text_.clear(); }

  fixed_point add(const decimal& number);
  /// One that was rounded to a double, unless it is too large for that.
  fixed_point add_rounded(const decimal& number);
  /// As `sortable_number` wrote it.
  fixed_point add_sortable(std::string_view sortable);
  fixed_point add_text(bytes text);
  /// A copy of a cell whose column has `text`.
  fixed_point add_copy(const fixed_point& cell, const char* text) {
    return has_text(cell) ? with_text_at(cell, add_text(text_of(cell, text)).low >> 32) : cell;
  }

  /// One of its own cells, rounded to `places` after the point, ties away from zero.
  fixed_point rounded(fixed_point cell, unsigned places);

 private:
  byte_buffer text_;
};

}  // namespace twinfold::detail
