// The order of the dot products of dot_rows, for both devices. A group's columns are cut into
// fours, which go to eight lanes in turn. Each lane adds its products to 0 from left to right, and
// then the lanes are added by halves: lane i + lane i + 4, then i + 2, then i + 1.
#pragma once
#include "segments/float_math.hpp"
#include "segments/requests.hpp"

namespace twinfold::detail::segmented {

inline constexpr unsigned dot_lanes = 8;
inline constexpr unsigned dot_columns = 4;

template <class Stored>
struct dot_call {
  dot_call(float_format<Stored> stored_as, const input_items& left_items,
           const input_items& right_items, output_array dots)
      : format(stored_as),
        left(left_items.values.as<Stored>().data),
        right(right_items.values.as<Stored>().data),
        left_source(source_of<Stored>(left_items)),
        right_source(source_of<Stored>(right_items)),
        results(dots.as<Stored>()),
        width(left_items.values.width),
        group_width(width / dots.width) {}

  float_format<Stored> format;
  const Stored* left;
  const Stored* right;
  row_source<Stored> left_source;
  row_source<Stored> right_source;
  matrix_view<Stored> results;
  std::size_t width;
  std::size_t group_width;
};

}  // namespace twinfold::detail::segmented
