#include "columns/cpu/decimal_column.hpp"

#include <algorithm>
#include <cstring>

#include "columns/cpu/float_digits.hpp"
#include "columns/cpu/numbers.hpp"
#include "columns/cpu/readers.hpp"

namespace twinfold::detail {
namespace {

/// The decimals of 16 bytes that fit 8, which is nearly all.
void read_wide_decimals(const column_view& column, std::size_t rows, digit_columns& out) {
  for (std::size_t row = 0; row < rows; ++row) {
    const auto low = load_as<std::int64_t>(column.values + 16 * row);
    const bool fits = load_as<std::int64_t>(column.values + 16 * row + 8) == low >> 63;
    out.digits[row] = low;
    out.places[row] = fits ? static_cast<std::int8_t>(-column.scale) : digit_columns::unread;
  }
}

void read_exact_numbers(const column_view& column, std::size_t rows, digit_columns& out) {
  const auto* const cells = reinterpret_cast<const fixed_point*>(column.values);
  for (std::size_t row = 0; row < rows; ++row) {
    const fixed_point& cell = cells[row];
    out.digits[row] = static_cast<std::int64_t>(cell.low);
    if (cell.high == static_cast<word>(out.digits[row] >> 63) && cell.scale <= 0 &&
        cell.scale >= -most_own_places)
      out.places[row] = static_cast<std::int8_t>(-cell.scale);
  }
}

bool fit_signed(const std::int64_t* values, std::size_t rows) {
  std::int64_t all = 0;
  for (std::size_t row = 0; row < rows; ++row) all |= values[row];
  return all >= 0;
}

}  // namespace

decimal_column decimal_reader::read(const column_view& stored, std::size_t rows,
                                    unsigned least_places) {
  const column_view column = looked_up_.look_up(stored, rows);
  decimal_column found{.units = each_.digits.data(), .places = least_places};
  found.missing = std::span(missing_).first(list_nulls(column, rows, missing_.data()));
  const bool has_usual_scale = column.scale <= 0 && column.scale >= home_scale;

  std::fill_n(each_.places.begin(), rows, digit_columns::unread);
  if (column.stored == storage::spanned_text) {
    read_digits(column, rows, each_);
  } else if (column.stored == storage::floats) {
    if (read_floats_at_one_scale(column, rows, found)) return found;
    read_any_floats(column, rows, each_);
  } else if (column.stored == storage::exact_numbers) {
    read_exact_numbers(column, rows, each_);
  } else if (column.width <= sizeof(word) && has_usual_scale) {
    const std::int64_t* units = read_ordinals(column, rows, each_.digits.data());
    if (column.stored != storage::unsigned_integers || fit_signed(units, rows))
      return {units, static_cast<unsigned>(-column.scale), nullptr, found.missing};
  } else if (column.width == 16 && has_usual_scale) {
    read_wide_decimals(column, rows, each_);
  }
  read_the_rest(column, rows, found);
  // A scale for 17 digits would never again be one for short floats.
  share_one_scale(rows, column.stored != storage::floats, found);
  return found;
}

bool decimal_reader::read_floats_at_one_scale(const column_view& column, std::size_t rows,
                                              decimal_column& found) {
  constexpr std::size_t trial_rows = 16;
  constexpr unsigned most_short_places = 15;
  for (unsigned places = found.places; places <= most_short_places; ++places) {
    short_floats read = read_short_floats(column, std::min(rows, trial_rows), places, each_);
    if (read.are_all) read = read_short_floats(column, rows, places, each_);
    if (read.are_too_large) return false;
    if (!read.are_all) continue;
    found.places = places;
    if (!read.has_nan) return true;
    std::size_t missing = 0;
    for (std::uint32_t row = 0; row < rows; ++row) {
      missing_[missing] = row;
      missing += column.is_null(row) ? 1 : 0;
    }
    found.missing = std::span(missing_).first(missing);
    return true;
  }
  return false;
}

void decimal_reader::read_the_rest(const column_view& column, std::size_t rows,
                                   decimal_column& found) {
  const auto leave_out = [&](std::size_t row) {
    each_.digits[row] = 0;
    each_.places[row] = static_cast<std::int8_t>(found.places);
  };
  for (const std::size_t row : found.missing) leave_out(row);
  std::size_t missing = found.missing.size();
  std::size_t others = 0;
  const std::int8_t* const places = each_.places.data();
  for (std::uint32_t row = 0;; ++row) {
    const void* next = std::memchr(places + row, digit_columns::unread, rows - row);
    if (next == nullptr) break;
    row = static_cast<std::uint32_t>(static_cast<const std::int8_t*>(next) - places);
    fixed_point number = column.is_null(row) ? missing_number() : column.number(row);
    leave_out(row);
    if (number.scale == fixed_point::missing) {
      missing_[missing++] = row;
      continue;
    }
    if (number.scale < infinite_scale) number = without_trailing_zeros(number);
    if (int128 whole = 0; number.scale > 0 && number.scale < word_digits &&
                          to_units(number, 0, whole) && magnitude_of(whole) >> 63 == 0)
      number = fixed_point_at(whole, 0);
    if (std::abs(number.scale) <= most_own_places && magnitude_of(number.units()) >> 63 == 0) {
      each_.digits[row] = static_cast<std::int64_t>(number.units());
      each_.places[row] = static_cast<std::int8_t>(-number.scale);
    } else {
      others_[others++] = row;
    }
  }
  found.missing = std::span(missing_).first(missing);
  found.others = std::span(others_).first(others);
}

void decimal_reader::share_one_scale(std::size_t rows, bool may_share, decimal_column& found) {
  auto most = static_cast<std::int8_t>(found.places);
  std::int8_t fewest = word_digits;
  for (const std::int8_t places : std::span(each_.places).first(rows)) {
    most = std::max(most, places);
    fewest = std::min(fewest, places);
  }
  found.least_step = std::min(scale_step::of(most), scale_step::home);
  found.greatest_step = std::max(scale_step::of(fewest), scale_step::home);
  if (!may_share || !found.is_all_at_home()) {
    found.own_places = each_.places.data();
    return;
  }
  if (fewest != most) {
    for (std::size_t row = 0; row < rows; ++row) {
      const auto zeros = static_cast<unsigned>(most - each_.places[row]);
      if (zeros == word_digits ||
          __builtin_mul_overflow(each_.digits[row], static_cast<std::int64_t>(power_of_ten(zeros)),
                                 &scaled_[row])) [[unlikely]] {
        found.own_places = each_.places.data();
        return;
      }
    }
    found.units = scaled_.data();
  }
  found.places = static_cast<std::uint8_t>(most);
}

}  // namespace twinfold::detail
