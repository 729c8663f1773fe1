// Runs the two kernels of collect_kernels.cuh for each batch, and keeps a block for each piece.
#include "core/gpu_support.hpp"
#include "engine/gpu/columns.hpp"
#include "engine/gpu/placed_job.hpp"
#include "engine/gpu_sinks.hpp"
#include "twinfold/core/detail/grid.cuh"
#include "twinfold/segments/expand.hpp"

namespace twinfold::gpu {

using namespace detail;

namespace {

/// For each piece, and then for the end, what all records before it emit.
__global__ void find_piece_starts(collect_arguments arguments, const piece_start* pieces,
                                  std::size_t count, pair_extent* starts) {
  const std::size_t piece = thread_index();
  if (piece > count) return;
  std::size_t first = piece == count ? arguments.records.count : 0;
  for (std::size_t end = arguments.records.count; first < end;) {
    const std::size_t middle = (first + end) / 2;
    if (arguments.records.start_of(middle) < pieces[piece].offset)
      first = middle + 1;
    else
      end = middle;
  }
  starts[piece] = arguments.start_of(first);
}

class collector final : public collecting_sink {
 public:
  collector(const erased_job& job, std::function<void()> take)
      : job_(job),
        take_(std::move(take)),
        placed_(job.job, job.size, stream()),
        pairs_{job.pairs} {}

  cudaStream_t stream() const override { return stream_.get(); }
  bool needs_order() const override { return true; }

  bool add(const record_batch& records, std::span<const piece_start> pieces) override {
    if (records.count == 0) return true;
    collect_arguments arguments{
        .records = records,
        .pairs = counts_of(pairs_counted_, true, records.count),
        .keys = column_for(key_bytes_counted_, job_.pairs.key_width, records.count),
        .values = column_for(value_bytes_counted_, job_.pairs.value_width, records.count),
        .flags = flags_.zeroed(1, stream()),
    };
    const std::vector<pair_extent> starts = count(arguments, pieces);
    const collect_flags counted = download(arguments.flags, stream());
    if (counted.has_failed != 0) return false;
    if (counted.is_too_large != 0)
      throw out_of_memory("one record emitted more than the 2 GiB that the GPU holds at a time",
                          "Run with --device cpu.");
    pair_list added{job_.pairs};
    if (starts.back().pairs != 0 && !write(arguments, starts.back(), added.memory)) return false;

    for (std::size_t i = 0; i < pieces.size(); ++i) {
      const pair_extent first = starts[i];
      const pair_extent end = starts[i + 1];
      if (first.pairs == end.pairs) continue;
      added.blocks.push_back(
          {pieces[i].order, end.pairs - first.pairs,
           part_of(arguments.keys, first.pairs, first.key_bytes, end.key_bytes),
           part_of(arguments.values, first.pairs, first.value_bytes, end.value_bytes)});
    }
    pairs_.append(std::move(added));
    counts_.records += records.count;
    counts_.pairs += starts.back().pairs;
    return true;
  }

  bool hand_over() override {
    if (pairs_.blocks.empty()) return false;
    take_();
    pairs_ = {job_.pairs};
    return true;
  }

  pair_list& pairs() override { return pairs_; }

  table joined() override {
    device_pairs all = join_blocks(take_pairs(), stream());
    const std::size_t count = all.count;
    return table_of(count, std::move(all));
  }

  table grouped(bool with_turns) override {
    return group_pairs(take_pairs(), job_, placed_.get(), with_turns, stream());
  }

  bool can_join() const override {
    const std::size_t bytes = table_bytes(pairs_.extent(), job_.pairs);
    return bytes + bytes / 2 + (1 << 20) <= free_memory();  // With the sizes, and scratch.
  }

  bool can_group() const override {
    constexpr std::size_t most_bytes_for_pair = 40;  // Where all keys differ.
    const pair_extent all = pairs_.extent();
    return all.pairs < std::size_t{1} << 31 &&
           all.key_bytes + all.value_bytes + most_bytes_for_pair * all.pairs + (1 << 20) <=
               free_memory();
  }

 private:
  struct count_arrays {
    explicit count_arrays(cudaStream_t on) : each(on), before(on) {}

    device_array<std::uint32_t> each;
    device_array<index_t> before;
  };

  static record_counts counts_of(count_arrays& arrays, bool is_needed, std::size_t records) {
    if (!is_needed) return {};
    return {arrays.each.reserve(records), arrays.before.reserve(records + 1)};
  }
  static emitted_column column_for(count_arrays& arrays, std::size_t width, std::size_t records) {
    return {width, counts_of(arrays, width == any_width, records)};
  }
  static sized_column part_of(const emitted_column& column, std::size_t first,
                              std::size_t first_byte, std::size_t end_byte) {
    return {column.data + first_byte, column.sizes != nullptr ? column.sizes + first : nullptr,
            end_byte - first_byte};
  }

  std::vector<pair_extent> count(const collect_arguments& arguments,
                                 std::span<const piece_start> pieces) {
    check(static_cast<cudaError_t>(job_.kernels->count(placed_.get(), arguments, stream())),
          "map records");
    const std::size_t records = arguments.records.count;
    for (const record_counts& counts :
         {arguments.pairs, arguments.keys.bytes, arguments.values.bytes})
      if (counts.each != nullptr)
        offsets_from_sizes(on_gpu(stream()), {counts.each, records}, {counts.before, records + 1});
    std::vector<pair_extent> starts(pieces.size() + 1);
    check(launch(find_piece_starts, starts.size(), stream(), arguments,
                 pieces_.assign(pieces, stream()), pieces.size(), starts_.reserve(starts.size())),
          "map records");
    download(starts.data(), starts_.data(), starts.size() * sizeof starts[0], stream());
    return starts;
  }

  bool write(collect_arguments& arguments, pair_extent total, owned_memory& owner) const {
    const auto arrays = std::make_shared<device_arrays>();
    owner.push_back(arrays);
    arguments.keys.data = allocate_on_device<char>(*arrays, total.key_bytes, stream());
    arguments.values.data = allocate_on_device<char>(*arrays, total.value_bytes, stream());
    for (emitted_column* column : {&arguments.keys, &arguments.values})
      if (column->width == any_width)
        column->sizes = allocate_on_device<std::uint32_t>(*arrays, total.pairs, stream());
    check(static_cast<cudaError_t>(job_.kernels->write(placed_.get(), arguments, stream())),
          "map records");
    return download(arguments.flags, stream()).has_failed == 0;
  }

  pair_list take_pairs() {
    pairs_counted_ = count_arrays(stream());
    key_bytes_counted_ = count_arrays(stream());
    value_bytes_counted_ = count_arrays(stream());
    return std::move(pairs_);
  }

  const erased_job& job_;
  std::function<void()> take_;
  gpu::stream stream_ = make_stream();
  placed_job placed_;
  pair_list pairs_;
  count_arrays pairs_counted_{stream()};
  count_arrays key_bytes_counted_{stream()};
  count_arrays value_bytes_counted_{stream()};
  device_array<collect_flags> flags_{stream()};
  device_array<piece_start> pieces_{stream()};
  device_array<pair_extent> starts_{stream()};
};

}  // namespace

std::unique_ptr<collecting_sink> make_collecting_sink(const erased_job& job,
                                                      std::function<void()> take) {
  return std::make_unique<collector>(job, std::move(take));
}

}  // namespace twinfold::gpu
