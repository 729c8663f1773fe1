#pragma once
#include <array>
#include <utility>
#include <vector>

#include "engine/spill/entry_writer.hpp"
#include "query/finish/tallies.hpp"
#include "query/finish/tally_run.hpp"

namespace twinfold::detail {

/// Writes the entries that tallies come to, for one group after another.
class group_builder {
 public:
  group_builder(const group_job& job, const tally_plan& plan, entry_writer& out)
      : job_(job), format_(plan.format), out_(out), none_(plan.format.value_words) {
    job.write_none(none_.data());
    for (const tally_outputs& column : plan.columns) {
      column_lanes::write_none(&none_[column.first_lane], column.parts);
      for (const auto& each : column.quantiles) each.lanes.write_none(none_.data());
    }
  }

  /// `cells` must last until the next call.
  void start(key_cells cells) {
    out_.may_spill();
    cells_.clear();
    for (std::uint32_t i = 0; i < job_.key_columns; ++i) cells_.emplace_back(cells.next());
    by_tag_.clear();
  }

  word* lanes_at(std::uint32_t tag) {
    if (!by_tag_.empty() && by_tag_.back().first == tag) [[likely]]
      return by_tag_.back().second;
    const auto found = std::ranges::find(by_tag_, tag, &std::pair<std::uint32_t, word*>::first);
    if (found == by_tag_.end())
      by_tag_.emplace_back(tag, add_entry(tag));
    else
      std::swap(*found, by_tag_.back());
    return by_tag_.back().second;
  }

  word* add_entry(std::uint32_t tag, std::string_view extra_cell = {}) {
    key_.clear();
    const buffer_appender append{key_};
    key_form::write_cells(cells_, job_.key_columns, key_form::has_extra_cell(tag), append);
    append(extra_cell);
    word* lanes = out_.add(format_, key_.view(), tag);
    std::ranges::copy(none_, lanes);
    return lanes;
  }

  void add_numbers(const tally_run& run, const tally_outputs& column) {
    for (group_entries rest = run.entries; !rest.empty();) {
      const std::size_t taken = add_alike(run, rest, column);
      if (taken == 0) add_number(run.value_of(rest[0]), occurrences(rest[0]), column);
      rest = rest.subspan(std::max(taken, std::size_t{1}));
    }
  }

  /// `value_at` gives the value of a rank among `count`.
  void add_quantiles(const tally_outputs& column, word count, auto&& value_at) {
    for (const auto& [asked, lanes] : column.quantiles) {
      const auto [below, above, weight] = asked.among(count);
      result_.clear();
      asked.interpolate(value_at(below), value_at(above), weight, result_);
      if (lanes.fits(result_.size()))
        lanes.write(lanes_at(0), 0, pick_lanes::is_number,
                    [&](auto& append) { append(bytes(result_.view())); });
      else
        lanes.write_in_key(add_entry(key_form::long_pick_tag, result_.view()), 0,
                           pick_lanes::is_number);
    }
  }

 private:
  using number_lanes = std::array<word, column_lanes::size(2 * column_lanes::squares - 1)>;

  static void multiply(std::span<word> number, word factor) {
    word carry = 0;
    for (word& each : number) {
      const uint128 product = uint128{each} * factor + carry;
      each = static_cast<word>(product);
      carry = static_cast<word>(product >> 64);
    }
  }

  void add_lanes(const number_lanes& lanes, std::int32_t scale, const tally_outputs& column) {
    word* total = lanes_at(key_form::tag_of_scale(scale)) + column.first_lane;
    const word* more = lanes.data();
    column_lanes::combine(total, more, column.parts);
  }

  /// Empty where the column lacks that part.
  static std::span<word> part_in(number_lanes& lanes, unsigned part, const tally_outputs& column) {
    return {lanes.data() + column_lanes::offset_of(part, column.parts),
            lanes.data() + column_lanes::offset_of(2 * part, column.parts)};
  }

  void add_number(std::string_view sortable, word count, const tally_outputs& column) {
    const fixed_point number = fixed_point_of(sortable);
    if (number.scale == fixed_point::too_long) {
      add_entry(key_form::long_number_tag, sortable)[column.first_lane] = count;
      return;
    }
    number_lanes lanes;
    column_lanes::write(lanes.data(), column.parts, number.low, number.high);
    lanes[0] = count;
    multiply(part_in(lanes, column_lanes::sum, column), count);
    multiply(part_in(lanes, column_lanes::squares, column), count);
    add_lanes(lanes, number.scale, column);
  }

  /// Adds the short numbers that `rest` starts with, while they have one sign and magnitude, and
  /// says how many. Their digits are summed as they are, and brought to the home scale once.
  std::size_t add_alike(const tally_run& run, group_entries rest, const tally_outputs& column) {
    const std::optional<short_sortable> first = run.short_value_of(rest[0]);
    if (!first || first->exponent < home_scale || first->exponent > 0) return 0;
    word count = 0;
    uint128 sum = 0;
    uint128 low_squares = 0;  // Of the lower words of the squares, and the next of the upper.
    uint128 high_squares = 0;
    word last_digits = 0;
    std::size_t taken = 0;
    for (; taken < rest.size(); ++taken) {
      const std::optional<short_sortable> next = run.short_value_of(rest[taken]);
      if (!next || next->exponent != first->exponent || next->negative != first->negative) break;
      const word times = occurrences(rest[taken]);
      const uint128 square = uint128{next->digits} * next->digits;
      count += times;
      sum += uint128{next->digits} * times;
      low_squares += uint128{static_cast<word>(square)} * times;
      high_squares += uint128{static_cast<word>(square >> 64)} * times;
      last_digits = next->digits;
    }

    number_lanes lanes{count};
    const auto set = [&](unsigned part, std::initializer_list<word> words) {
      const std::span<word> place = part_in(lanes, part, column);
      std::copy_n(words.begin(), std::min(words.size(), place.size()), place.begin());
      return place;
    };
    const word unit = power_of_ten(static_cast<unsigned>(first->exponent - home_scale));
    const fixed_point least = at_next_scale(first->negative, first->digits, first->exponent);
    const fixed_point most = at_next_scale(first->negative, last_digits, first->exponent);
    set(column_lanes::min, {least.low, least.high});
    set(column_lanes::max, {most.low, most.high});
    const std::span<word> sums =
        set(column_lanes::sum, {static_cast<word>(sum), static_cast<word>(sum >> 64)});
    multiply(sums, unit);
    if (first->negative && !sums.empty()) negate_words<column_lanes::sum_words>(sums.data());
    high_squares += low_squares >> 64;
    const std::span<word> squares =
        set(column_lanes::squares, {static_cast<word>(low_squares), static_cast<word>(high_squares),
                                    static_cast<word>(high_squares >> 64)});
    multiply(squares, unit);
    multiply(squares, unit);
    add_lanes(lanes, home_scale, column);
    return taken;
  }

  const group_job& job_;
  entry_format format_;
  entry_writer& out_;
  std::vector<word> none_;
  std::vector<bytes> cells_;
  std::vector<std::pair<std::uint32_t, word*>> by_tag_;
  byte_buffer key_;
  byte_buffer result_;
};

}  // namespace twinfold::detail
