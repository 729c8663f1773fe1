// A batch's numbers as 64-bit integers and one scale, whatever they were stored as.
#pragma once
#include <array>
#include <cstdint>
#include <span>

#include "columns/casts.hpp"

namespace twinfold::detail {

/// What a row's own places may be, to either side of 0.
inline constexpr int most_own_places = 100;

/// Scales are 20 apart, as fixed_point.hpp has them. These are the ones that own places come to.
struct scale_step {
  static constexpr int size = word_digits + 1, count = 11, home = 5;

  static constexpr int of(int places) { return (size * home - home_scale - places) / size; }
  static constexpr int scale(int step) { return home_scale + size * (step - home); }
};

struct decimal_column {
  const std::int64_t* units = nullptr;
  /// The units count 10^-places, with up to 19 places.
  unsigned places = 0;
  /// Where no one scale holds all rows, each has its own places.
  const std::int8_t* own_places = nullptr;

  // The rows that have no units. Only `column_view::number` can say what the others are: too long,
  // too far from 1, infinite or no number at all.
  std::span<const std::uint32_t> missing = {};
  std::span<const std::uint32_t> others = {};

  // The scale steps that its rows are at.
  int least_step = scale_step::home;
  int greatest_step = scale_step::home;

  bool is_all_at_home() const {
    return least_step == scale_step::home && greatest_step == scale_step::home;
  }

  /// A row's number in the units of its scale step.
  TWINFOLD_DETAIL_INLINE int128 at_its_step(std::size_t row) const {
    static constexpr auto factors = [] {
      std::array<word, 2 * most_own_places + 1> all{};
      for (int own = -most_own_places; own <= most_own_places; ++own) {
        word& factor = all[own + most_own_places] = 1;
        for (int scale = scale_step::scale(scale_step::of(own)); scale < -own; ++scale)
          factor *= 10;
      }
      return all;
    }();
    const int own = own_places != nullptr ? own_places[row] : static_cast<int>(places);
    // One unsigned multiplication, and a correction for the sign.
    const word factor = factors[own + most_own_places];
    const uint128 product = uint128{static_cast<word>(units[row])} * factor;
    const word high =
        static_cast<word>(product >> 64) - (static_cast<word>(units[row] >> 63) & factor);
    return static_cast<int128>(uint128{high} << 64 | static_cast<word>(product));
  }
};

/// Each row's digits and places, as the loops that read them leave them.
struct digit_columns {
  static constexpr std::int8_t unread = 127;  ///< As places, for a row that needs a closer look.
  static constexpr std::size_t slack = 64;

  alignas(64) std::array<std::int64_t, column_batch::most_rows + slack> digits;
  alignas(64) std::array<std::int8_t, column_batch::most_rows + slack> places;
};

/// What it returns lasts until its next call.
class decimal_reader {
 public:
  /// Takes at least `least_places` where it can, so that a column's scale seldom changes.
  decimal_column read(const column_view& stored, std::size_t rows, unsigned least_places);

 private:
  bool read_floats_at_one_scale(const column_view& column, std::size_t rows, decimal_column& found);
  void read_the_rest(const column_view& column, std::size_t rows, decimal_column& found);
  void share_one_scale(std::size_t rows, bool may_share, decimal_column& found);

  column_caster looked_up_;
  digit_columns each_;
  std::array<std::int64_t, column_batch::most_rows> scaled_;
  std::array<std::uint32_t, column_batch::most_rows> missing_;
  std::array<std::uint32_t, column_batch::most_rows> others_;
};

}  // namespace twinfold::detail
