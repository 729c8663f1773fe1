// Reads the numbers that have been collected for a group: as integers where all fit 64 bits at one
// scale, and otherwise in a form that sorts.
#pragma once
#include <algorithm>
#include <limits>
#include <string>

#include "columns/normalised_key.hpp"
#include "query/finish/group_view.hpp"

namespace twinfold::detail {

/// What a group's runs come to, without a look at their values.
struct run_summary {
  word count = 0;
  unsigned places = 0;
  /// Whether all values are integers that fit 64 bits with those places.
  bool is_narrow = true;
};

inline run_summary summarise(const group_view& group, std::uint32_t collected) {
  run_summary found;
  uint128 largest = 0;  // At the home scale.
  group.for_each_run(
      collected,
      [&](const integer_run& run) {
        found.count += run.count;
        found.places = std::max<unsigned>(found.places, run.places);
        const word size = std::max(magnitude_of(run.least), magnitude_of(run.most));
        largest = std::max(largest, uint128{size} * power_of_ten(word_digits - run.places));
      },
      [&](const text_run& run) {
        found.count += run.count;
        found.is_narrow = false;
      });
  found.is_narrow &= largest <= uint128{std::numeric_limits<std::int64_t>::max()} *
                                    power_of_ten(word_digits - found.places);
  return found;
}

inline fixed_point number_of(std::int64_t value, unsigned places, const collected_input& input) {
  return input.float_width != 0 ? column_view::float_of_ordinal(value, input.float_width)
                                : fixed_point_at(value, -static_cast<int>(places));
}

/// Appends the values of one attachment.
struct narrow_values {
  std::uint32_t collected;
  unsigned places;

  void operator()(attachment found, std::vector<std::int64_t>& out) const {
    if (!found.is(attachment::kind::integers, collected)) return;
    const integer_run run(found.body);
    const std::size_t first = out.size();
    run.append_to(out);
    if (run.places != places)
      for (std::int64_t& value : std::span(out).subspan(first))
        value =
            static_cast<std::int64_t>(static_cast<word>(value) * power_of_ten(places - run.places));
  }
};

/// A number of any size, as `sortable_number` writes it. Nearly all are settled by their start.
struct sortable_value {
  uint128 start = 0;
  std::string rest;

  explicit sortable_value(bytes sortable) : rest(sortable.substr(sizeof start)) {
    for (std::size_t i = 0; i < sizeof start; ++i)
      start = start << 8 | (i < sortable.size() ? static_cast<unsigned char>(sortable[i]) : 0);
  }
  bool operator<(const sortable_value& other) const {
    return start != other.start ? start < other.start : rest < other.rest;
  }

  std::string written() const {
    std::string all;
    for (std::size_t i = sizeof start; i-- > 0;) all += static_cast<char>(start >> 8 * i);
    all += rest;
    return all.substr(0, sortable_number::size_at(all.data()));
  }
  fixed_point cell(cell_store& cells) const { return cells.add_sortable(written()); }
};

struct any_values {
  std::uint32_t collected;
  const collected_input& input;

  void operator()(attachment found, std::vector<sortable_value>& out) const {
    if (found.is(attachment::kind::texts, collected))
      text_run(found.body).for_each([&](bytes value) { out.emplace_back(value); });
    if (!found.is(attachment::kind::integers, collected)) return;
    const integer_run run(found.body);
    std::vector<std::int64_t> values;
    run.append_to(values);
    for (const std::int64_t value : values) {
      char sortable[64];
      vector_writer write{sortable};
      sortable_number(number_of(value, run.places, input), {})(write);
      out.emplace_back(bytes(sortable, static_cast<std::size_t>(write.out - sortable)));
    }
  }
};

}  // namespace twinfold::detail
