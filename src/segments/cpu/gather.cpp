#include <cstring>

#include "segments/cpu/gathered_row.hpp"
#include "segments/cpu_calls.hpp"

namespace twinfold::detail::segmented {

void gather_on_cpu(const executor& on, input_array values, index_view index, output_array results) {
  constexpr std::size_t bytes_per_task = std::size_t{1} << 20;
  const auto* from = static_cast<const char*>(values.data);
  auto* to = static_cast<char*>(results.data);
  const auto copy_rows = [&](auto size) {
    for_each_range(on, results.rows, bytes_per_task / size + 1, [=](index_t begin, index_t end) {
      for (index_t at = begin; at < end; ++at) {
        prefetch_row(from + load(index, lesser(at + rows_to_prefetch, end - 1)) * size, size);
        std::memcpy(to + at * size, from + load(index, at) * size, size);
      }
    });
  };
  switch (values.row_bytes()) {
    case 4: return copy_rows(std::integral_constant<std::size_t, 4>());
    case 8: return copy_rows(std::integral_constant<std::size_t, 8>());
    default: return copy_rows(values.row_bytes());
  }
}

}  // namespace twinfold::detail::segmented
