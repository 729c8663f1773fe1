// A head is the first item of a run. Both calls learn a little about each range of the items in one
// pass, link the ranges, and then list each range's heads and write from that list.
#include <numeric>
#include <span>
#include <vector>

#include "segments/cpu/fill.hpp"
#include "segments/cpu_calls.hpp"
#include "twinfold/core/detail/bits.hpp"
#include "twinfold/segments/detail/indices.hpp"

namespace twinfold::detail::segmented {
namespace {

constexpr index_t range = index_t{1} << 16;

/// Of the items from `begin` to `end`, none of which is the first.
template <class T>
index_t count_later_heads(const T* values, index_t begin, index_t end) {
  unsigned count = 0;
  for (index_t at = begin; at < end; ++at) count += values[at] != values[at - 1] ? 1 : 0;
  return count;
}

/// Stretches of this many items are skipped at vector speed where they hold no head.
constexpr index_t stretch = 32;

/// Calls visit(head) for each in turn.
template <class T>
void for_each_head(const T* values, index_t begin, index_t end, auto&& visit) {
  constexpr index_t batch = 1024;
  if (begin == 0) visit(begin++);
  index_t heads[batch];
  while (begin < end) {
    index_t count = 0;
    for (const index_t stop = lesser(begin + batch, end); begin < stop;) {
      const index_t next = lesser(begin + stretch, stop);
      if (next == begin + stretch && count_later_heads(values, begin, begin + stretch) == 0)
        begin = next;
      for (; begin < next; ++begin) {
        heads[count] = begin;
        count += values[begin] != values[begin - 1] ? 1 : 0;
      }
    }
    for (const index_t head : std::span(heads, count)) visit(head);
  }
}

/// A range's first and last heads, or `end` and -1 where it has none.
template <class T>
std::pair<index_t, index_t> outer_heads(const T* values, index_t begin, index_t end) {
  const auto is_head = [&](index_t at) { return at == 0 || values[at] != values[at - 1]; };
  index_t first = begin;
  while (first > 0 && first + stretch <= end &&
         count_later_heads(values, first, first + stretch) == 0)
    first += stretch;
  while (first < end && !is_head(first)) ++first;
  if (first == end) return {end, -1};
  index_t last = end - 1;
  while (!is_head(last)) --last;
  return {first, last};
}

template <class T, class Count>
void write_run_counts(const executor& on, const T* values, index_t size, Count* counts) {
  // For each range, and one past them: the last head before it, and the first from its start on.
  const auto ranges = static_cast<index_t>(divide_up(size, range));
  std::vector<index_t> before(ranges + 1, 0);
  std::vector<index_t> after(ranges + 1, size);
  for_each_range(on, size, range, [&](index_t begin, index_t end) {
    const auto [first, last] = outer_heads(values, begin, end);
    if (first < end) after[begin / range] = first;
    before[begin / range + 1] = last;
  });
  for (index_t i = 0; i < ranges; ++i) before[i + 1] = greater(before[i + 1], before[i]);
  for (index_t i = ranges; i-- > 0;) after[i] = lesser(after[i], after[i + 1]);

  for_each_range(on, size, range, [&](index_t begin, index_t end) {
    index_t start = before[begin / range];
    const auto end_run = [&start, counts, begin, end](index_t head) {
      fill_ahead(counts, greater(start, begin), lesser(head, end), end,
                 static_cast<Count>(head - start));
      start = head;
    };
    if (after[begin / range] < end) for_each_head(values, after[begin / range], end, end_run);
    end_run(after[begin / range + 1]);
  });
}

template <class T>
std::size_t write_runs(const executor& on, const T* values, index_t size, T* run_values,
                       mutable_index_view offsets) {
  std::vector<index_t> runs_before(divide_up(size, range) + 1);
  for_each_range(on, size, range, [&](index_t begin, index_t end) {
    runs_before[begin / range + 1] =
        (begin == 0 ? 1 : 0) + count_later_heads(values, greater<index_t>(begin, 1), end);
  });
  std::partial_sum(runs_before.begin(), runs_before.end(), runs_before.begin());
  const auto runs = static_cast<std::size_t>(runs_before.back());
  if (runs >= offsets.size()) return runs;

  for_each_range(on, size, range, [&](index_t begin, index_t end) {
    index_t run = runs_before[begin / range];
    if (run == runs_before[begin / range + 1]) return;
    for_each_head(values, begin, end, [&](index_t head) {
      run_values[run] = values[head];
      store(offsets, run++, head);
    });
  });
  store(offsets, runs_before.back(), size);
  return runs;
}

}  // namespace

void run_counts_on_cpu(const executor& on, input_array values, mutable_index_view counts) {
  with_comparable(values.type, [&]<class T>(T) {
    with_pointer(counts,
                 [&](auto* to) { write_run_counts(on, values.as<T>().data, values.rows, to); });
  });
}

std::size_t encode_runs_on_cpu(const executor& on, input_array values, void* run_values,
                               mutable_index_view offsets) {
  return with_comparable(values.type, [&]<class T>(T) {
    return write_runs(on, values.as<T>().data, values.rows, static_cast<T*>(run_values), offsets);
  });
}

}  // namespace twinfold::detail::segmented
