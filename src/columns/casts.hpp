// Makes one column of another, on the host.
#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "columns/printing.hpp"

namespace twinfold::detail {

/// Copies the first `size` bytes of the listed items, which lie `step` apart, end to end.
void gather_items(const char* from, std::size_t step, std::size_t size,
                  std::span<const std::uint32_t> rows, char* into);

/// Holds the column that it made last.
class column_caster {
 public:
  /// The same values with no dictionary, and with text in one piece of memory.
  column_view flatten(const column_view& column, std::size_t rows);

  /// The same values with no dictionary. Text stays where it is.
  column_view look_up(const column_view& column, std::size_t rows);

  /// The listed rows.
  column_view take(const column_view& column, std::span<const std::uint32_t> rows);

  /// Padded text, as `printer` writes the values.
  column_view to_text(const column_view& column, std::size_t rows, const value_printer& printer);

  /// Timestamps of `units_per_second`, as the clocks of their zone show them.
  column_view to_local_time(const column_view& column, std::size_t rows,
                            std::int64_t units_per_second, const zone_offsets& zone);

  /// The words of a text column, which lie between ASCII white space, and their number.
  std::pair<column_view, std::size_t> to_words(const column_view& column, std::size_t rows);

 private:
  bitmap make_bits(byte_buffer& into, std::size_t count, auto&& is_set);
  bitmap validity_of(const column_view& column, std::size_t rows);

  std::vector<std::uint32_t> places_;
  byte_buffer values_;
  byte_buffer validity_;
  byte_buffer text_;
};

}  // namespace twinfold::detail
