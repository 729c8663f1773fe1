// Times the calls on the GPU beside their peers: twinfold_segments_gpu SIZES WIDTH [alone]
// With a width of 1 that is all of them, and otherwise those that take rows.
#include <algorithm>
#include <numeric>
#include <span>

#include "race.cuh"
#include "shape.hpp"
#include "twinfold/segments/segments.hpp"

namespace bench {
namespace {

/// Per call, for `calls` of them queued back to back.
double microseconds(int calls, const std::function<void()>& work) {
  cudaEvent_t start, stop;
  check(cudaEventCreate(&start), "time");
  check(cudaEventCreate(&stop), "time");
  check(cudaEventRecord(start), "time");
  for (int call = 0; call < calls; ++call) work();
  check(cudaEventRecord(stop), "time");
  check(cudaEventSynchronize(stop), "run a contestant");
  check(cudaGetLastError(), "start a contestant");
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, stop), "time");
  check(cudaEventDestroy(start), "time");
  check(cudaEventDestroy(stop), "time");
  return 1000.0 * milliseconds / calls;
}

/// The median of seven batches of about 2 ms. What takes over 20 ms is timed once.
double median_microseconds(const std::function<void()>& work) {
  microseconds(1, work);
  const double once = microseconds(1, work);
  if (once > 20'000) return once;
  std::vector<double> times;
  while (times.size() < 7) times.push_back(microseconds(static_cast<int>(2000 / once) + 1, work));
  std::ranges::sort(times);
  return times[3];
}

bool with_peers = true;

}  // namespace

race::race(std::string call, std::size_t checked, std::size_t moved)
    : call_(std::move(call)), checked_(checked), moved_(moved) {
  out_.reserve_exactly(checked + 1);
}

void race::run_unchecked(const std::string& contestant, const std::function<void()>& work) {
  if (with_peers || expected_.capacity() == 0)
    report(call_, contestant, median_microseconds(work), moved_ * sizeof(int));
}

void race::run(const std::string& contestant, const std::function<void()>& work) {
  const std::size_t bytes = checked_ * sizeof(int);
  check(cudaMemset(out(), 0x5A, bytes), "poison the output");
  run_unchecked(contestant, work);
  if (expected_.capacity() == 0)
    return check(cudaMemcpy(expected_.reserve_exactly(checked_), out(), bytes, cudaMemcpyDefault),
                 "copy");
  if (!with_peers) return;
  device_array<int> flag(nullptr);
  for_each_thread(checked_, [a = out(), b = expected_.data(),
                             differs = flag.zeroed(1, nullptr)] __device__(std::size_t at) {
    if (a[at] != b[at]) *differs = 1;
  });
  if (twinfold::gpu::download(flag.data(), nullptr) != 0)
    throw std::runtime_error(call_ + ": " + contestant + " gives another answer");
}

struct write_rank {
  __host__ __device__ void operator()(twinfold::index_t, twinfold::index_t rank,
                                      twinfold::index_t index) const {
    ranks[index] = static_cast<int>(rank);
  }
  int* ranks;
};

template <class T>
void race_folds(const std::string& type, const arrays& in, const T* first) {
  const auto on = twinfold::on_gpu();
  const std::size_t items = in.items, segments = in.segments;
  const std::span values(first, items);
  const std::span offsets(in.offsets, segments + 1);
  race reduce("reduce " + type, segments, items + 2 * segments);
  reduce.run("twinfold",
             [&] { segmented_reduce(on, values, offsets, std::span(reduce.out<T>(), segments)); });
  reduce_peers(reduce, in, first);
  race scan("scan " + type, items, 2 * items + segments);
  scan.run("twinfold",
           [&] { segmented_scan(on, values, offsets, std::span(scan.out<T>(), items)); });
  scan_peers(scan, in, first);
}

void race_items(const arrays& in) {
  const auto on = twinfold::on_gpu();
  const std::size_t items = in.items, segments = in.segments, runs = in.runs;
  const std::span sizes(in.sizes, segments);
  const std::span offsets(in.offsets, segments + 1);
  const std::span sorted(in.ids, items);

  race ids("segment_ids", items, segments + items);
  ids.run("twinfold", [&] { segment_ids(on, sizes, std::span(ids.out(), items)); });
  ids_peers(ids, in, true);
  ids = race("segment_ids_from_offsets", items, segments + items);
  ids.run("twinfold", [&] { segment_ids_from_offsets(on, offsets, std::span(ids.out(), items)); });
  ids_peers(ids, in, false);

  race repeated("repeat", items, 2 * segments + items);
  repeated.run("twinfold", [&] {
    repeat(on, std::span(in.values, segments), sizes, std::span(repeated.out(), items));
  });
  repeat_peers(repeated, in);

  race ranks("for_each_item", items, segments + items);
  ranks.run("twinfold", [&] { for_each_item(on, offsets, items, write_rank{ranks.out()}); });
  rank_peers(ranks, in);

  race counts("run_counts", items, 2 * items);
  counts.run("twinfold", [&] { run_counts(on, sorted, std::span(counts.out(), items)); });
  run_counts_peers(counts, in);

  race encode("run_length_encode", runs, items + 2 * runs);
  encode.run("twinfold", [&] {
    run_length_encode(on, sorted, std::span(encode.out(), runs), std::span(in.spare[0], runs + 1),
                      std::span(in.spare[1], 1));
  });
  encode_peers(encode, in);

  race_folds("int", in, in.values);
  race_folds("float", in, in.floats);
}

void race_rows(const arrays& in, std::size_t width) {
  using twinfold::matrix_view;
  const auto on = twinfold::on_gpu();
  const std::size_t items = in.items, segments = in.segments;
  const std::size_t moved = (items + segments) * width + segments;
  race repeated("repeat rows", items * width, moved);
  repeated.run("twinfold", [&] {
    repeat(on, matrix_view{in.floats, segments, width}, std::span(in.sizes, segments),
           matrix_view{repeated.out<float>(), items, width});
  });
  repeat_rows_peers(repeated, in, width);
  race sums("reduce rows", segments * width, moved);
  sums.run("twinfold", [&] {
    segmented_reduce(on, matrix_view{in.floats, items, width}, std::span(in.offsets, segments + 1),
                     matrix_view{sums.out<float>(), segments, width});
  });
}

void race_all(const std::vector<int>& sizes, std::size_t width) {
  const std::size_t segments = sizes.size();
  const std::size_t items = std::reduce(sizes.begin(), sizes.end());
  const std::size_t room = std::max(items, segments + 1);
  device_array<int> own_sizes(nullptr), offsets(nullptr), ids(nullptr), values(nullptr);
  device_array<int> spare[] = {device_array<int>(nullptr), device_array<int>(nullptr)};
  device_array<float> floats(nullptr);
  check(cudaMemcpy(own_sizes.reserve_exactly(segments), sizes.data(), segments * sizeof(int),
                   cudaMemcpyDefault),
        "copy");
  const std::span given(own_sizes.data(), segments);
  offsets_from_sizes(twinfold::on_gpu(), given,
                     std::span(offsets.reserve_exactly(room + 1), segments + 1));
  segment_ids(twinfold::on_gpu(), given, std::span(ids.reserve_exactly(items), items));
  for_each_thread(
      room * width, [whole = values.reserve_exactly(room * width),
                     real = floats.reserve_exactly(room * width)] __device__(std::size_t at) {
        const std::size_t mixed = at * 0x9E37'79B9'7F4A'7C15;
        real[at] = whole[at] =
            static_cast<int>(((mixed ^ mixed >> 29) * 0xBF58'476D'1CE4'E5B9 >> 40) % 201) - 100;
      });

  const arrays in{static_cast<int>(segments),
                  static_cast<int>(items),
                  static_cast<int>(segments - std::ranges::count(sizes, 0)),
                  given.data(),
                  offsets.data(),
                  ids.data(),
                  values.data(),
                  floats.data(),
                  {spare[0].reserve_exactly(room + 1), spare[1].reserve_exactly(room + 1)}};
  race copy("copy", items * width, 2 * items * width);
  copy.run("copy", [&] {
    check(cudaMemcpyAsync(copy.out(), in.values, items * width * sizeof(int), cudaMemcpyDefault),
          "copy");
  });
  width == 1 ? race_items(in) : race_rows(in, width);
}

}  // namespace bench

int main(int argc, char** argv) try {
  if (argc != 3 && argc != 4) {
    std::fputs("usage: twinfold_segments_gpu SIZES WIDTH [alone]\n", stderr);
    return 2;
  }
  bench::with_peers = argc == 3;
  bench::race_all(bench::read_sizes(argv[1]), std::stoul(argv[2]));
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "twinfold_segments_gpu: %s\n", failure.what());
  return 1;
}
