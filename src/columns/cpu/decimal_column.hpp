// A batch's numbers as 64-bit integers and one scale, whatever they were stored as.
#pragma once
#include <array>
#include <cstdint>
#include <span>

#include "columns/column.hpp"

namespace twinfold::detail {

struct decimal_column {
  const std::int64_t* units = nullptr;
  /// The units count 10^-places, with up to 19 places.
  unsigned places = 0;
  /// Where no one scale holds all rows, each has its own places.
  const std::uint8_t* own_places = nullptr;

  // The rows that have no units. Only `column_view::number` can say what the others are: too long,
  // too far from 1, infinite or no number at all.
  std::span<const std::uint32_t> missing = {};
  std::span<const std::uint32_t> others = {};

  TWINFOLD_DETAIL_INLINE int128 at_home(std::size_t row) const {
    const word factor =
        power_of_ten(word_digits - (own_places != nullptr ? own_places[row] : places));
    return static_cast<int128>(static_cast<uint128>(int128{units[row]}) * factor);
  }
};

/// Each row's digits and places, as the loops that read them leave them.
struct digit_columns {
  static constexpr std::uint8_t unread = 0xFF;  ///< As places, for a row that needs a closer look.
  static constexpr std::size_t slack = 64;

  alignas(64) std::array<std::int64_t, column_batch::most_rows + slack> digits;
  alignas(64) std::array<std::uint8_t, column_batch::most_rows + slack> places;
};

/// What it returns lasts until its next call.
class decimal_reader {
 public:
  /// Takes at least `least_places` where it can, so that a column's scale seldom changes.
  decimal_column read(const column_view& column, std::size_t rows, unsigned least_places);

 private:
  void read_the_rest(const column_view& column, std::size_t rows, decimal_column& found);
  void share_one_scale(std::size_t rows, decimal_column& found);

  digit_columns each_;
  std::array<std::int64_t, column_batch::most_rows> scaled_;
  std::array<std::uint32_t, column_batch::most_rows> missing_;
  std::array<std::uint32_t, column_batch::most_rows> others_;
};

}  // namespace twinfold::detail
