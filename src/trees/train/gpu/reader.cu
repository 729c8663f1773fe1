// Checks and sorts columns on the device. Several go through one radix sort, with the column's
// number above each key, since a sort of a single short column would leave the device idle.
#include <bit>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "trees/gpu/transfer.hpp"
#include "trees/train/backend.hpp"
#include "twinfold/core/detail/grid.cuh"

namespace twinfold::trees {
namespace {

using gpu::block_size;
using gpu::thread_index;
using item = std::uint64_t;

/// Keeps the least place of a bad cell as the greatest complement, so that zero means none.
__global__ void mark_bad_cells(matrix_view<const float> cells, const cell_rule* rules,
                               unsigned long long* complement) {
  const std::size_t at = thread_index();
  if (at < cells.rows * cells.width && !rules[at % cells.width].allows(cells.data[at]) &&
      ~at > *complement)
    atomicMax(complement, ~at);
}

/// Both arrays of weights may be null.
__global__ void make_items(matrix_view<const float> cells, index_range columns,
                           const std::uint32_t* row_weights, item* items, std::uint32_t* weights) {
  const std::size_t at = thread_index();
  const std::size_t row = at / columns.size();
  const std::size_t column = at % columns.size();
  if (row >= cells.rows) return;
  items[at] = column << 32 | key_of(cells.data[row * cells.width + columns.begin + column]);
  if (row_weights != nullptr) weights[at] = row_weights[row];
}

/// Columns of one length, end to end.
struct sorted_items {
  std::size_t rows;
  const item* items = nullptr;
  const std::uint64_t* weights_before = nullptr;

  __device__ sorted_column<item> operator[](std::size_t column) const {
    return {items + column * rows, rows,
            weights_before == nullptr ? nullptr : weights_before + column * rows};
  }
};

/// A block for each column.
__global__ void summarise_columns(sorted_items columns, summary_layout layout,
                                  std::uint32_t* summaries) {
  columns[blockIdx.x].summarise(layout, summaries + blockIdx.x * layout.size(), threadIdx.x,
                                block_size);
}

__global__ void count_for_probes(sorted_items columns, const probe* probes, std::size_t count,
                                 std::int64_t* counts) {
  if (const std::size_t i = thread_index(); i < count)
    counts[i] = columns[probes[i].column].count_up_to(probes[i]);
}

/// Kept from one sort to the next.
struct sort_memory {
  explicit sort_memory(cudaStream_t on)
      : items(on),
        row_weights(on),
        weights(on),
        scratch(on),
        summaries(on),
        probes(on),
        counts(on) {}

  gpu::device_array<item> items;
  gpu::device_array<std::uint32_t> row_weights;
  gpu::device_array<std::uint32_t> weights;
  gpu::device_array<char> scratch;
  gpu::device_array<std::uint32_t> summaries;
  gpu::device_array<probe> probes;
  gpu::device_array<std::int64_t> counts;
};

class gpu_columns final : public sorted_columns {
 public:
  gpu_columns(cudaStream_t stream, sort_memory& memory, matrix_view<const float> cells,
              index_range columns)
      : stream_(stream), memory_(memory), sorted_{cells.rows}, count_(columns.size()) {
    const std::size_t size = cells.rows * count_;
    if (size == 0) return;
    // The scan of the weights takes one more, for their total.
    const std::size_t room = size + 1;
    const bool has_weights = memory.row_weights.capacity() != 0;
    item* unsorted = memory.items.reserve_exactly(2 * room);
    cub::DoubleBuffer<item> items(unsorted, unsorted + room);
    cub::DoubleBuffer<std::uint32_t> weights;
    if (has_weights) {
      std::uint32_t* first = memory.weights.zeroed(2 * room, stream);
      weights = {first, first + room};
    }
    gpu::check(
        gpu::launch(make_items, size, stream, cells, columns,
                    has_weights ? memory.row_weights.data() : nullptr, unsorted, weights.Current()),
        "sort a feature");
    const int bits = 32 + static_cast<int>(std::bit_width(count_ - 1));
    gpu::with_scratch(memory.scratch, "sort a feature", [&](void* scratch, std::size_t& bytes) {
      return has_weights
                 ? cub::DeviceRadixSort::SortPairs(scratch, bytes, items, weights, size, 0, bits,
                                                   stream)
                 : cub::DeviceRadixSort::SortKeys(scratch, bytes, items, size, 0, bits, stream);
    });
    sorted_.items = items.Current();
    if (!has_weights) return;
    gpu::with_scratch(memory.scratch, "add up weights", [&](void* scratch, std::size_t& bytes) {
      return cub::DeviceScan::ExclusiveScan(scratch, bytes, weights.Current(), items.Alternate(),
                                            cuda::std::plus<std::uint64_t>(), std::uint64_t{0},
                                            room, stream);
    });
    sorted_.weights_before = items.Alternate();
  }

  std::vector<std::uint32_t> summarise(summary_layout layout) override {
    std::uint32_t* summaries = memory_.summaries.zeroed(count_ * layout.size(), stream_);
    gpu::check(
        gpu::launch(summarise_columns, count_ * block_size, stream_, sorted_, layout, summaries),
        "find quantiles");
    return download_all(summaries, count_ * layout.size(), stream_);
  }

  std::vector<std::int64_t> count_up_to(std::span<const probe> probes) override {
    if (probes.empty()) return {};
    std::int64_t* counts = memory_.counts.reserve(probes.size());
    gpu::check(gpu::launch(count_for_probes, probes.size(), stream_, sorted_,
                           memory_.probes.assign(probes, stream_), probes.size(), counts),
               "count values");
    return download_all(counts, probes.size(), stream_);
  }

 private:
  cudaStream_t stream_;
  sort_memory& memory_;
  sorted_items sorted_;
  std::size_t count_;
};

class gpu_reader final : public array_reader {
 public:
  explicit gpu_reader(cudaStream_t stream) : stream_(stream) {}

  std::optional<std::size_t> find_bad_cell(matrix_view<const float> cells,
                                           std::span<const cell_rule> rules) override {
    gpu::check(gpu::launch(mark_bad_cells, cells.rows * cells.width, stream_, cells,
                           rules_.assign(rules, stream_), bad_.zeroed(1, stream_)),
               "check the rows");
    const unsigned long long complement = gpu::download(bad_.data(), stream_);
    return complement == 0 ? std::nullopt : std::optional<std::size_t>(~complement);
  }

  std::span<const float> on_host(std::span<const float> values, std::vector<float>& copy) override {
    return copy = download_all(values.data(), values.size(), stream_);
  }

  void weigh_rows(std::vector<std::uint32_t> weights) override {
    memory_.row_weights.assign(weights, stream_);
  }

  std::size_t columns_per_sort(matrix_view<const float> cells) const override {
    return detail::divide_up(cells.width, 2 * sizeof(item));
  }

  std::unique_ptr<sorted_columns> sort(matrix_view<const float> cells,
                                       index_range columns) override {
    return std::make_unique<gpu_columns>(stream_, memory_, cells, columns);
  }

 private:
  cudaStream_t stream_;
  sort_memory memory_{stream_};
  gpu::device_array<cell_rule> rules_{stream_};
  gpu::device_array<unsigned long long> bad_{stream_};
};

}  // namespace

std::unique_ptr<array_reader> make_gpu_reader(const executor& on) {
  return std::make_unique<gpu_reader>(on.stream());
}

}  // namespace twinfold::trees
