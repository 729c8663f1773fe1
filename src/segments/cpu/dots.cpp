#include <array>

#include "segments/cpu/gathered_row.hpp"
#include "segments/cpu_calls.hpp"
#include "segments/dot_order.hpp"

namespace twinfold::detail::segmented {
namespace {

template <class Stored>
Stored dot_of(float_format<Stored> format, const Stored* left, const Stored* right,
              std::size_t width) {
  constexpr unsigned turn = dot_lanes * dot_columns;
  std::array<typename float_format<Stored>::wide, dot_lanes> lanes = {};
  const auto add = [&](unsigned lane, std::size_t at) {
    lanes[lane] += format.widen(left[at]) * format.widen(right[at]);
  };
  std::size_t at = 0;
  for (; at + turn <= width; at += turn)
    for (unsigned i = 0; i < turn; ++i) add(i / dot_columns, at + i);
  for (; at < width; ++at) add(at % turn / dot_columns, at);
  for (unsigned half = dot_lanes / 2; half > 0; half /= 2)
    for (unsigned lane = 0; lane < half; ++lane) lanes[lane] += lanes[lane + half];
  return format.narrow(lanes[0]);
}

}  // namespace

void dot_rows_on_cpu(const executor& on, const input_items& left, const input_items& right,
                     output_array results) {
  constexpr std::size_t columns_per_task = std::size_t{1} << 18;
  with_float_format(results.type, [&](auto format) {
    const dot_call call(format, left, right, results);
    const auto right_row = [&](index_t at) {
      return call.right + call.right_source.row_of(at) * call.width;
    };
    const std::size_t grain = columns_per_task / (call.width + 1) + 1;
    for_each_range(on, results.rows, grain, [&](index_t begin, index_t end) {
      for (index_t at = begin; at < end; ++at) {
        if (at + rows_to_prefetch < end) prefetch_row(right_row(at + rows_to_prefetch), call.width);
        const auto* left_row = call.left + call.left_source.row_of(at) * call.width;
        for (std::size_t group = 0; group < results.width; ++group)
          call.results.data[at * results.width + group] =
              dot_of(format, left_row + group * call.group_width,
                     right_row(at) + group * call.group_width, call.group_width);
      }
    });
  });
}

}  // namespace twinfold::detail::segmented
