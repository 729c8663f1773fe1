// `key_types`: keys that were grouped as text, as values of another type.
#pragma once
#include <string>
#include <vector>

#include "columns/type.hpp"
#include "core/byte_buffer.hpp"

namespace twinfold::arrow {

class key_parser {
 public:
  /// `date_format` is as `checked_date_format` leaves it, and `markers` as for `is_among_markers`.
  key_parser(detail::column_type type, std::string date_format, std::string markers);

  /// The column lasts until the next call. Throws array_builder::refusal.
  detail::column_view parse(const detail::column_view& texts, std::size_t rows);

 private:
  bool parse(std::string_view text, char* value) const;
  bool parse_integer(std::string_view text, char* value) const;

  detail::column_type type_;
  std::string date_format_;
  std::string markers_;
  std::vector<char> values_;
  std::vector<char> validity_;
};

}  // namespace twinfold::arrow
