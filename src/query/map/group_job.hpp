// `group` as a job. Its rows hold the key columns, any other texts, and then the number columns.
//
// The value is a count of rows, what each number column's aggregates need, and the picks. Its
// numbers are all at one scale, which is the entry's tag, so a row whose numbers lie at several
// emits a pair for each, and a group may end up as several entries. What fits no lane is counted
// under a key with one more cell (see key_form.hpp): a number or a picked text that is too long,
// and every value of a column that is tallied for its quantiles or its distinct values.
#pragma once
#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include "query/map/column_lanes.hpp"
#include "query/map/key_form.hpp"
#include "query/map/key_parts.hpp"
#include "query/map/pick_lanes.hpp"
#include "query/map/row_filter.hpp"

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

/// All that a query may have beyond whole cells as keys, and counts, sums and extremes of numbers.
struct query_extras {
  cell_rules rules = {};
  row_filter filter = {};
  side_data<key_part> key_parts = {};
  side_data<pick> picks = {};
  side_data<cell_place> tallied = {};  ///< As numbers where the place is among those.
  std::uint32_t pick_lane_count = 0;
};

/// Most queries have none, and so get a job that holds no code for them.
struct no_extras {};

template <class Columns, class Extras>
struct basic_group_job {
  using key = bytes;
  using value = lanes;

  static constexpr bool has_extras = std::is_same_v<Extras, query_extras>;

  std::uint32_t key_columns = 0;
  bool counts_rows = false;  ///< A query that tallies must.
  Columns numbers = {};
  Extras extras = {};

  /// The first lane of a number column; for `numbers.count`, that of the picks.
  TWINFOLD_HOST_DEVICE std::uint32_t first_lane(std::size_t column) const {
    std::uint32_t lane = counts_rows ? 1 : 0;
    for (std::uint32_t i = 0; i < column; ++i) lane += column_lanes::size(wanted(i));
    return lane;
  }
  std::uint32_t lane_count() const {
    if constexpr (has_extras) return first_lane(numbers.count) + extras.pick_lane_count;
    return first_lane(numbers.count);
  }

  TWINFOLD_HOST_DEVICE void map(row cells, auto& emit) const {
    if constexpr (has_extras) {
      if (!extras.filter.admits(cells, extras.rules, emit)) return;
      date_text dates[key_part::most_dates];
      row_key keys(cells, extras.key_parts, dates);
      if (keys.read_dates(key_columns, extras.rules, emit)) map_row(cells, keys, emit);
    } else {
      map_row(cells, cells, emit);
    }
  }

  TWINFOLD_HOST_DEVICE void combine(lanes into, const_lanes from) const {
    word* total = into.data();
    const word* more = from.data();
    if (counts_rows) *total++ += *more++;
    for (std::uint32_t i = 0; i < numbers.count; ++i) column_lanes::combine(total, more, wanted(i));
    if constexpr (has_extras)
      for (const pick& each : extras.picks) each.lanes.combine(into.data(), from.data());
  }

  /// The value of no row.
  TWINFOLD_HOST_DEVICE void write_none(word* start) const {
    word* lane = start;
    if (counts_rows) *lane++ = 0;
    for (std::uint32_t i = 0; i < numbers.count; ++i)
      lane = column_lanes::write_none(lane, wanted(i));
    if constexpr (has_extras)
      for (const pick& each : extras.picks) each.lanes.write_none(start);
  }

  /// For the CPU's loops, which take a third fewer instructions with their one column known.
  void with_simplest_form(auto&& loop) const {
    constexpr unsigned sum = column_lanes::sum;
    if constexpr (has_extras)
      with_one_of<0, sum>(loop);
    else
      with_one_of<0, 1, 2, 3, 4, 5, 6, 7>(loop);
  }

 private:
  template <unsigned Parts, unsigned... Others>
  void with_one_of(auto& loop) const {
    if (numbers.count <= 1 && numbers.wanted(0) == Parts)
      loop(basic_group_job<known_column<Parts>, Extras>{key_columns, counts_rows, {}, extras});
    else if constexpr (sizeof...(Others) != 0)
      with_one_of<Others...>(loop);
    else
      loop(*this);
  }

  TWINFOLD_HOST_DEVICE unsigned wanted(std::uint32_t column) const {
    return has_extras ? numbers.wanted(column)
                      : numbers.wanted(column) & (column_lanes::squares - 1);
  }

  TWINFOLD_HOST_DEVICE bytes number_cell(row cells, std::uint32_t column) const {
    if constexpr (has_extras) return extras.rules.cell(cells, {column, true});
    return cells[key_columns + column];
  }

  TWINFOLD_HOST_DEVICE void map_row(row cells, const auto& keys, auto& emit) const {
    const std::int32_t first = numbers.count != 0 ? fixed_point_in(cells, 0).scale : home_scale;
    std::int32_t scale = first < fixed_point::too_long ? first : home_scale;
    bool has_more = false;
    const auto write_row = [&](lanes out) {
      word* lane = out.data();
      if (counts_rows) *lane++ = 1;
      for (std::uint32_t i = 0; i < numbers.count; ++i) {
        const fixed_point& number = fixed_point_in(cells, i);
        if (number.scale == scale) [[likely]] {
          lane = column_lanes::write(lane, wanted(i), number.low, number.high);
        } else {
          lane = column_lanes::write_none(lane, wanted(i));
          has_more |= number.scale != fixed_point::missing;
        }
      }
      if constexpr (has_extras)
        for (const pick& each : extras.picks)
          has_more |=
              !each.write(out.data(), extras.rules.cell(cells, each.place),
                          cell_rules::number(cells, each.place), emit.position(), extras.rules);
    };

    if (!map_tallies(cells, keys, scale, write_row, emit)) {
      const std::uint32_t tag = key_form::tag_of_scale(scale);
      if (key_columns == 1)
        emit(keys[0], write_row, tag);
      else
        emit([&](auto& append) { key_form::write_cells(keys, key_columns, false, append); },
             write_row, tag);
    }
    if (has_more) [[unlikely]] {
      if constexpr (has_extras)
        map_rest(cells, keys, scale, emit);
      else
        map_other_scales(cells, keys, scale, emit);
    }
  }

  // Out of line, which halves the time to compile.
  TWINFOLD_HOST_DEVICE __attribute__((noinline)) void map_rest(row cells, row_key keys,
                                                               std::int32_t done,
                                                               auto& emit) const {
    map_other_scales(cells, keys, done, emit);
    map_long_picks(cells, keys, emit);
  }

  /// Counts each tallied value. The pair of the first column has the lanes anyway, so it carries
  /// the row's value, at the home scale. Returns whether there was such a pair.
  TWINFOLD_HOST_DEVICE bool map_tallies(row cells, const auto& keys, std::int32_t& scale,
                                        const auto& write_row, auto& emit) const {
    bool has_carried_row = false;
    if constexpr (has_extras) {
      for (std::size_t index = 0; index < extras.tallied.size(); ++index) {
        const auto tally = [&](std::uint32_t tag, const auto& write_value) {
          if (index == 0) scale = home_scale;
          has_carried_row |= index == 0;
          const auto write_key = [&](auto& append) {
            key_form::write_cells(keys, key_columns, true, append);
            key_form::write_size(index, append);
            write_value(append);
          };
          const auto write_lanes = [&](lanes out) {
            if (index == 0) return write_row(out);
            write_none(out.data());
            out[0] = 1;
          };
          emit(write_key, write_lanes, tag);
        };

        const cell_place place = extras.tallied[index];
        const bytes cell = extras.rules.cell(cells, place);
        if (!place.is_number) {
          if (cell.empty()) continue;
          tally(key_form::tally_tag, [cell](auto& append) {
            key_form::write_size(cell.size(), append);
            append(cell);
          });
        } else if (const fixed_point& number = fixed_point_in(cells, place.index);
                   number.scale <= fixed_point::too_long) {
          const sortable_number sortable(number, cell);
          const std::uint32_t digits = sortable.nine_digits();
          tally(
              digits != 0 ? key_form::short_tally_tag + digits : key_form::tally_tag,
              [&](auto& append) { digits != 0 ? sortable.write_head(append) : sortable(append); });
        } else if (number.scale != fixed_point::missing) {
          refuse_number(cell, number.scale, emit);
        }
      }
    }
    return has_carried_row;
  }

  /// Emits the numbers that are not at the scale `done`, from the lowest scale up.
  TWINFOLD_HOST_DEVICE void map_other_scales(row cells, const auto& keys, std::int32_t done,
                                             auto& emit) const {
    std::int32_t next = fixed_point::too_long;
    for (std::uint32_t i = 0; i < numbers.count; ++i) {
      const std::int32_t scale = fixed_point_in(cells, i).scale;
      if (scale > fixed_point::missing)
        return refuse_number(number_cell(cells, i), scale, emit,
                             (wanted(i) & column_lanes::sum) == 0);
      if (scale == fixed_point::too_long)
        wanted(i) == column_lanes::sum ? map_in_pieces(cells, keys, i, emit)
                                       : map_as_key(cells, keys, i, emit);
      if (scale != done && scale < next) next = scale;
    }
    while (next != fixed_point::too_long) {
      const std::int32_t scale = next;
      next = fixed_point::too_long;
      emit_part(keys, nullptr, key_form::tag_of_scale(scale), emit, [&](word* start) {
        for (std::uint32_t i = 0, lane = counts_rows ? 1 : 0; i < numbers.count;
             lane += column_lanes::size(wanted(i++))) {
          const fixed_point& number = fixed_point_in(cells, i);
          if (number.scale != done && number.scale > scale && number.scale < next)
            next = number.scale;
          if (number.scale == scale)
            column_lanes::write(start + lane, wanted(i), number.low, number.high);
        }
      });
    }
  }

  /// For a long number that is only summed.
  TWINFOLD_HOST_DEVICE void map_in_pieces(row cells, const auto& keys, std::uint32_t column,
                                          auto& emit) const {
    number_text number = long_number_in(number_cell(cells, column), fixed_point_in(cells, column));
    for (bool is_first = true; number.digit_count != 0; is_first = false) {
      const fixed_point piece = take_piece(number);
      emit_part(keys, nullptr, key_form::tag_of_scale(piece.scale), emit, [&](word* start) {
        word* lane = start + first_lane(column);
        column_lanes::write(lane, column_lanes::sum, piece.low, piece.high);
        if (!is_first) *lane = 0;  // One number, however many pieces.
      });
    }
  }

  /// For a long number that is needed whole.
  TWINFOLD_HOST_DEVICE void map_as_key(row cells, const auto& keys, std::uint32_t column,
                                       auto& emit) const {
    const sortable_number number(
        long_number_in(number_cell(cells, column), fixed_point_in(cells, column)));
    emit_part(keys, number, key_form::long_number_tag, emit, [&](word* start) {
      column_lanes::write(start + first_lane(column), wanted(column), 0, 0);
    });
  }

  TWINFOLD_HOST_DEVICE void map_long_picks(row cells, const auto& keys, auto& emit) const {
    for (const pick& each : extras.picks) {
      candidate found;
      const pick::outcome result =
          each.find(extras.rules.cell(cells, each.place), cell_rules::number(cells, each.place),
                    emit.position(), extras.rules, found);
      if (result == pick::outcome::no_date) return extras.rules.refuse_as_date(found.cell, emit);
      if (result == pick::outcome::missing || each.lanes.fits(found.size())) continue;
      emit_part(keys, found, key_form::long_pick_tag, emit, [&](word* start) {
        each.lanes.write_in_key(start, found.rank,
                                found.number != nullptr ? pick_lanes::is_number : 0);
      });
    }
  }

  /// Emits a pair that counts no row. `fill` gets its lanes, which hold nothing yet.
  template <class Extra>
  TWINFOLD_HOST_DEVICE void emit_part(const auto& keys, [[maybe_unused]] const Extra& write_extra,
                                      std::uint32_t tag, auto& emit, auto fill) const {
    constexpr bool has_extra_cell = !std::is_null_pointer_v<Extra>;
    const auto write_key = [&](auto& append) {
      key_form::write_cells(keys, key_columns, has_extra_cell, append);
      if constexpr (has_extra_cell) write_extra(append);
    };
    const auto write_value = [&](lanes out) {
      write_none(out.data());
      fill(out.data());
    };
    emit(write_key, write_value, tag);
  }
};

using plain_group_job = basic_group_job<any_columns, no_extras>;
using group_job = basic_group_job<any_columns, query_extras>;

}  // namespace twinfold::detail
