// Times the calls on every core beside a threaded fill and copy: twinfold_segments_cpu SIZES
#include <algorithm>
#include <functional>
#include <span>

#include "core/clock.hpp"
#include "core/memory.hpp"
#include "shape.hpp"
#include "twinfold/segments/segments.hpp"

namespace {

using namespace twinfold;

/// In huge pages, as NumPy's large arrays are.
template <class T>
struct buffer {
  explicit buffer(std::size_t count)
      : pages(count * sizeof(T)), items(reinterpret_cast<T*>(pages.data()), count) {}

  detail::mapped_pages pages;
  std::span<T> items;
};

void measure(const char* call, const char* contestant, std::size_t words,
             const std::function<void()>& work) {
  std::vector<double> seconds;
  work();
  while (seconds.size() < 5) {
    const detail::stopwatch clock;
    work();
    seconds.push_back(clock.seconds());
  }
  std::ranges::sort(seconds);
  bench::report(call, contestant, seconds[2] * 1e6, words * sizeof(int));
}

void measure_all(const std::vector<int>& sizes) {
  const executor on = on_cpu();
  const std::size_t count = sizes.size();
  const std::size_t items = total_size(on, sizes);
  const buffer<int> ids(items), out(items);
  const buffer<float> floats(items);
  std::vector<int> offsets(count + 1), totals(count);
  offsets_from_sizes(on, sizes, offsets);
  segment_ids(on, sizes, ids.items);
  std::ranges::transform(ids.items, floats.items.begin(),
                         [](int id) { return static_cast<float>(id % 100); });

  const auto in_parts = [&](auto&& work) { detail::for_each_range(on, items, 1 << 18, work); };
  measure("segment_ids", "fill", items, [&] {
    in_parts([&](std::size_t begin, std::size_t end) {
      std::fill_n(&out.items[begin], end - begin, static_cast<int>(end));
    });
  });
  measure("copy", "copy", 2 * items, [&] {
    in_parts([&](std::size_t begin, std::size_t end) {
      std::copy_n(&ids.items[begin], end - begin, &out.items[begin]);
    });
  });
  measure("segment_ids", "twinfold", count + items, [&] { segment_ids(on, sizes, out.items); });
  measure("repeat", "twinfold", 2 * count + items, [&] { repeat(on, totals, sizes, out.items); });
  measure("run_counts", "twinfold", 2 * items, [&] { run_counts(on, ids.items, out.items); });
  measure("reduce int", "twinfold", 2 * count + items,
          [&] { segmented_reduce(on, ids.items, offsets, totals); });
  measure("scan int", "twinfold", count + 2 * items,
          [&] { segmented_scan(on, ids.items, offsets, out.items); });
  const std::span float_out(reinterpret_cast<float*>(out.items.data()), items);
  measure("reduce float", "twinfold", 2 * count + items,
          [&] { segmented_reduce(on, floats.items, offsets, float_out.first(count)); });
  measure("scan float", "twinfold", count + 2 * items,
          [&] { segmented_scan(on, floats.items, offsets, float_out); });
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::fputs("usage: twinfold_segments_cpu SIZES\n", stderr);
    return 2;
  }
  measure_all(bench::read_sizes(argv[1]));
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "twinfold_segments_cpu: %s\n", failure.what());
  return 1;
}
