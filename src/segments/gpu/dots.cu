// The dot products of dot_order.hpp, with up to eight neighbouring lanes for each item. Narrow
// groups take fewer, since the others would hold only zeros.
#include <bit>

#include "segments/dot_order.hpp"
#include "segments/gpu_calls.hpp"
#include "twinfold/core/detail/stream.cuh"
#include "twinfold/segments/detail/block.cuh"

namespace twinfold::detail::segmented {
namespace {

/// A lane reads `Count` columns at once.
template <class Stored, unsigned Count>
__global__ void __launch_bounds__(block_size)
    dot_items(const __grid_constant__ dot_call<Stored> call, unsigned lane_bits) {
  using columns = packet<Stored, Count>;
  const std::size_t wanted = gpu::thread_index() >> lane_bits;
  const std::size_t item = lesser(wanted, call.results.rows - 1);  // All lanes must shuffle.
  const unsigned own_lane = threadIdx.x & bits_below(lane_bits);
  const Stored* left = call.left + call.left_source.row_of(item) * call.width;
  const Stored* right = call.right + call.right_source.row_of(item) * call.width;
  for (std::size_t group = 0; group < call.results.width; ++group) {
    typename float_format<Stored>::wide sum = 0;
#pragma unroll 2
    for (std::size_t first = own_lane * dot_columns; first < call.group_width;
         first += dot_lanes * dot_columns) {
#pragma unroll
      for (unsigned step = 0; step < dot_columns; step += Count) {
        if (Count == 1 && first + step >= call.group_width) break;
        const auto a = *reinterpret_cast<const columns*>(left + first + step);
        const auto b = *reinterpret_cast<const columns*>(right + first + step);
#pragma unroll
        for (unsigned i = 0; i < Count; ++i)
          sum += call.format.widen(a[i]) * call.format.widen(b[i]);
      }
    }
    for (unsigned half = 1 << lane_bits >> 1; half > 0; half /= 2)
      sum += __shfl_xor_sync(all_lanes, sum, half);
    if (own_lane == 0 && wanted == item)
      call.results.data[item * call.results.width + group] = call.format.narrow(sum);
    left += call.group_width;
    right += call.group_width;
  }
}

}  // namespace

void dot_rows_on_gpu(gpu_stream stream, const input_items& left, const input_items& right,
                     output_array results) {
  with_float_format(results.type, [&]<class Stored>(float_format<Stored> format) {
    using columns = packet<Stored, dot_columns>;
    const dot_call call(format, left, right, results);
    const auto lanes = clamped(divide_up(call.group_width, dot_columns), 1, dot_lanes);
    const unsigned lane_bits = std::bit_width<word>(lanes - 1);
    const bool is_aligned = call.group_width % dot_columns == 0 &&
                            columns::can_start_at(call.left) && columns::can_start_at(call.right);
    gpu::check(gpu::launch(is_aligned ? dot_items<Stored, dot_columns> : dot_items<Stored, 1>,
                           results.rows << lane_bits, stream, call, lane_bits),
               "multiply rows");
  });
}

}  // namespace twinfold::detail::segmented
