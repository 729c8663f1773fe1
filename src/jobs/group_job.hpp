// `group` as a job. Its rows hold the key columns and then the number columns.
//
// The key is the key cells, each but the last after its length. The value is a count of rows and,
// for each number column, what its aggregates need, all at one scale (see fixed_point.hpp). The
// scale is the entry's tag, so a row whose numbers lie at several scales emits a pair for each,
// and a group may end up as several entries. A number too long for any scale is summed in
// pieces, or for an extreme counted under a key that has it as one more cell: its sign, two bytes
// of exponent and its digits.
#pragma once
#include <cstdint>

#include "jobs/column_lanes.hpp"
#include "twinfold/mapreduce/job.hpp"

namespace twinfold::detail {

/// The number columns of any query, and the parts of `column_lanes` that each needs.
struct any_columns {
  static constexpr std::size_t most = 2000;  // A kernel's arguments must fit 4 KiB.

  std::uint32_t count = 0;
  std::uint8_t parts[most] = {};

  TWINFOLD_HOST_DEVICE unsigned wanted(std::uint32_t column) const { return parts[column]; }
};

/// The same for one column, or with no parts for none.
template <unsigned Parts>
struct known_column {
  static constexpr std::uint32_t count = Parts != 0 ? 1 : 0;

  TWINFOLD_HOST_DEVICE static constexpr unsigned wanted(std::uint32_t /*column*/) { return Parts; }
};

template <class Columns>
struct basic_group_job {
  using key = bytes;
  using value = lanes;

  /// In place of a scale: the key's last cell is a long number, of the column this much further.
  static constexpr std::int32_t long_number = fixed_point::too_long;
  /// A cell's length takes one byte; from this on, that byte and four more.
  static constexpr std::size_t long_cell = 255;

  std::uint32_t key_columns = 0;
  bool counts_rows = false;
  Columns numbers = {};

  /// The first lane of a number column; for `numbers.count`, the number of lanes.
  std::uint32_t first_lane(std::size_t column) const {
    std::uint32_t lane = counts_rows ? 1 : 0;
    for (std::uint32_t i = 0; i < column; ++i) lane += column_lanes::size(numbers.wanted(i));
    return lane;
  }
  std::uint32_t lane_count() const { return first_lane(numbers.count); }

  TWINFOLD_HOST_DEVICE static std::uint32_t tag_of_scale(std::int32_t scale) {
    return static_cast<std::uint32_t>(scale - home_scale);
  }
  static std::int32_t scale_of_tag(std::uint32_t tag) {
    return static_cast<std::int32_t>(tag) + home_scale;
  }

  TWINFOLD_HOST_DEVICE void map(row cells, auto& emit) const {
    const std::int32_t first = numbers.count != 0 ? fixed_point_in(cells, 0).scale : home_scale;
    const std::int32_t scale = first < fixed_point::too_long ? first : home_scale;
    bool has_more = false;
    const auto write_value = [&](lanes out) {
      word* lane = out.data();
      if (counts_rows) *lane++ = 1;
      for (std::uint32_t i = 0; i < numbers.count; ++i) {
        const fixed_point& number = fixed_point_in(cells, i);
        if (number.scale == scale) [[likely]] {
          lane = column_lanes::write(lane, numbers.wanted(i), number.low, number.high);
        } else {
          lane = column_lanes::write_none(lane, numbers.wanted(i));
          has_more |= number.scale != fixed_point::missing;
        }
      }
    };
    if (key_columns == 1)
      emit(cells[0], write_value, tag_of_scale(scale));
    else
      emit([&](auto& append) { write_key(cells, {}, append); }, write_value, tag_of_scale(scale));
    if (has_more) [[unlikely]]
      map_other_scales(cells, scale, emit);
  }

  TWINFOLD_HOST_DEVICE void combine(lanes into, const_lanes from) const {
    word* total = into.data();
    const word* more = from.data();
    if (counts_rows) *total++ += *more++;
    for (std::uint32_t i = 0; i < numbers.count; ++i) {
      const unsigned parts = numbers.wanted(i);
      *total++ += *more++;
      if ((parts & column_lanes::sum) != 0) {
        column_lanes::add(total, more);
        total += column_lanes::sum_words;
        more += column_lanes::sum_words;
      }
      for (const unsigned part : {column_lanes::min, column_lanes::max}) {
        if ((parts & part) == 0) continue;
        const int128 held = column_lanes::load(total);
        const int128 offered = column_lanes::load(more);
        if (part == column_lanes::min ? offered < held : held < offered)
          column_lanes::put(total, more[0], more[1]);
        total += column_lanes::extreme_words;
        more += column_lanes::extreme_words;
      }
    }
  }

  /// For the CPU's loops, which take a third fewer instructions with their one column known.
  template <unsigned Parts = 0>
  void with_simplest_form(auto&& loop) const {
    if constexpr (Parts == 2 * column_lanes::max)
      loop(*this);
    else if (numbers.count <= 1 && numbers.wanted(0) == Parts)
      loop(basic_group_job<known_column<Parts>>{key_columns, counts_rows});
    else
      with_simplest_form<Parts + 1>(loop);
  }

 private:
  /// Emits the numbers that are not at the scale `done`, from the lowest scale up.
  TWINFOLD_HOST_DEVICE void map_other_scales(row cells, std::int32_t done, auto& emit) const {
    std::int32_t next = long_number;
    for (std::uint32_t i = 0; i < numbers.count; ++i) {
      const bytes cell = cells[key_columns + i];
      const std::int32_t scale = fixed_point_in(cells, i).scale;
      if (scale == fixed_point::invalid)
        return emit.fail(
            cell, "that is not a number",
            "Correct the cell. If that text marks a missing value, declare it with --missing.");
      if (scale == fixed_point::out_of_range)
        return emit.fail(cell, "that number is out of range",
                         "A number may have up to 1000 digits, and an exponent from -400 to 400.");
      if (scale == fixed_point::too_long)
        numbers.wanted(i) == column_lanes::sum ? map_in_pieces(cells, i, emit)
                                               : map_as_key(cells, i, emit);
      if (scale != done && scale < next) next = scale;
    }
    while (next != long_number) {
      const std::int32_t scale = next;
      next = long_number;
      emit_part(cells, {}, scale, emit, [&](word* lane, std::uint32_t column) {
        const fixed_point& number = fixed_point_in(cells, column);
        if (number.scale != done && number.scale > scale && number.scale < next)
          next = number.scale;
        if (number.scale == scale)
          column_lanes::write(lane, numbers.wanted(column), number.low, number.high);
      });
    }
  }

  /// For a long number that is only summed.
  TWINFOLD_HOST_DEVICE void map_in_pieces(row cells, std::uint32_t column, auto& emit) const {
    number_text number = long_number_in(cells[key_columns + column], fixed_point_in(cells, column));
    for (bool is_first = true; number.digit_count != 0; is_first = false) {
      const fixed_point piece = take_piece(number);
      emit_part(cells, {}, piece.scale, emit, [&](word* lane, std::uint32_t other) {
        if (other != column) return;
        column_lanes::write(lane, column_lanes::sum, piece.low, piece.high);
        if (!is_first) *lane = 0;  // One number, however many pieces.
      });
    }
  }

  /// For a long number that an extreme needs whole.
  TWINFOLD_HOST_DEVICE void map_as_key(row cells, std::uint32_t column, auto& emit) const {
    emit_part(cells, long_number_in(cells[key_columns + column], fixed_point_in(cells, column)),
              long_number + static_cast<std::int32_t>(column), emit,
              [&](word* lane, std::uint32_t other) {
                if (other == column) column_lanes::write(lane, numbers.wanted(column), 0, 0);
              });
  }

  /// Emits a pair that counts no row. `fill` gets each column's lanes, which hold no number yet.
  TWINFOLD_HOST_DEVICE void emit_part(row cells, number_text extra_cell, std::int32_t scale,
                                      auto& emit, auto fill) const {
    const auto write_value = [&](lanes out) {
      word* lane = out.data();
      if (counts_rows) *lane++ = 0;
      for (std::uint32_t i = 0; i < numbers.count; ++i) {
        word* end = column_lanes::write_none(lane, numbers.wanted(i));
        fill(lane, i);
        lane = end;
      }
    };
    emit([&](auto& append) { write_key(cells, extra_cell, append); }, write_value,
         tag_of_scale(scale));
  }

  TWINFOLD_HOST_DEVICE void write_key(row cells, number_text extra_cell, auto& append) const {
    for (std::uint32_t i = 0; i < key_columns; ++i) {
      const bytes cell = cells[i];
      if (i + 1 < key_columns || extra_cell.digit_count != 0) {
        append(static_cast<char>(cell.size() < long_cell ? cell.size() : long_cell));
        if (cell.size() >= long_cell) [[unlikely]]
          for (int shift = 0; shift < 32; shift += 8)
            append(static_cast<char>(cell.size() >> shift));
      }
      append(cell);
    }
    if (extra_cell.digit_count == 0) return;
    append(extra_cell.negative ? '-' : '+');
    append(static_cast<char>(extra_cell.exponent));
    append(static_cast<char>(extra_cell.exponent >> 8));
    while (extra_cell.digit_count != 0) append(extra_cell.take_digit());
  }
};

using group_job = basic_group_job<any_columns>;

}  // namespace twinfold::detail
