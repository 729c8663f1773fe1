// Values as a person writes them.
#pragma once
#include <memory>

#include "columns/result_cell.hpp"
#include "columns/time_zones.hpp"
#include "columns/type.hpp"
#include "core/byte_buffer.hpp"

namespace twinfold::detail {

/// What a printer may write where it is not given a buffer.
inline constexpr std::size_t longest_printed = 64;

/// Plain digits: no exponent, no trailing zeros, no "-0". Returns their end, or null where they
/// would be too many. `number` is finite, and may be a result's double.
char* print_number(const fixed_point& number, char* out);

/// Dates and times are in ISO form, and timestamps in their zone.
class value_printer {
 public:
  value_printer(column_type type, const zone_rules& zones);

  /// For a type that is stored as integers and is no plain number. Throws input_error for a period
  /// that has no such form.
  char* print(std::int64_t value, char* out) const;

  /// For any row that is not null.
  void append(const column_view& column, std::size_t row, byte_buffer& text) const;

 private:
  column_type type_;
  std::shared_ptr<const zone_offsets> zone_;
};

}  // namespace twinfold::detail
