// Each thread owns a range of the segments, reads all the ids, and works on the items that are its
// own. So a segment's items are met in their order, and no two threads write to one place.
#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include "core/context_state.hpp"
#include "segments/cpu/scratch.hpp"
#include "segments/cpu_calls.hpp"
#include "segments/number_folds.hpp"
#include "segments/scatter_order.hpp"

namespace twinfold::detail::segmented {
namespace {

/// Calls work(first, end) for each thread's range of segments.
void share_segments(const executor& on, std::size_t items, std::size_t segments,
                    const std::function<void(std::size_t, std::size_t)>& work) {
  constexpr std::size_t least_items = std::size_t{1} << 17;
  constexpr std::size_t least_segments = 4096;  // A smaller table is quicker than picking from ids.
  const std::size_t threads = items < least_items ? 1 : context_state::of(on).threads().size();
  for_each_range(on, segments, std::max(divide_up(segments, threads), least_segments), work);
}

/// Items in their order, a batch at a time, each with its segment counted from the owner's first.
class owned_items {
 public:
  static constexpr unsigned batch = 2048;
  /// This many of `segments` past the batch's end may be read, to prefetch by.
  static constexpr unsigned ahead = 32;

  owned_items(index_view index, std::size_t first, std::size_t end)
      : index_(index), first_(first), owned_(end - first) {}

  bool next() {
    base = end_;
    end_ = std::min(base + batch, index_.size());
    with_pointer(index_, [&, first = first_, owned = owned_](const auto* all) {
      const auto* ids = all + base;
      unsigned kept = 0;
      for (std::size_t i = 0, size = end_ - base; i < size; ++i) {
        const std::size_t segment = ids[i] - first;
        segments[kept] = static_cast<std::uint32_t>(segment);
        places[kept] = static_cast<std::uint16_t>(i);
        kept += segment < owned ? 1 : 0;
      }
      count = kept;
    });
    std::fill_n(segments.begin() + count, ahead, 0);
    return base < end_;
  }

  std::size_t base = 0;
  unsigned count = 0;
  std::array<std::uint32_t, batch + ahead> segments;
  std::array<std::uint16_t, batch> places;  ///< From `base`.

 private:
  index_view index_;
  std::size_t first_;
  std::size_t owned_;
  std::size_t end_ = 0;
};

/// Calls visit(entry of `table`, item) for the items of the segments from `first` to `end`.
template <class Entry>
void for_each_owned(index_view index, std::size_t first, std::size_t end, bool owns_all,
                    Entry* table, auto&& visit) {
  if (owns_all)
    return with_pointer(index, [&](const auto* ids) {
      for (std::size_t at = 0, size = index.size(); at < size; ++at) {
        __builtin_prefetch(table + ids[std::min(at + owned_items::ahead, size - 1)], 1);
        visit(table[ids[at]], at);
      }
    });
  for (owned_items owned(index, first, end); owned.next();) {
    for (unsigned i = 0, count = owned.count; i < count; ++i) {
      __builtin_prefetch(table + owned.segments[i + owned_items::ahead], 1);
      visit(table[owned.segments[i]], owned.base + owned.places[i]);
    }
  }
}

/// The total that `combine` ignores to the bit, which for floats is not 0.
template <class Fold>
typename Fold::total neutral_total(const Fold& fold) {
  using total = typename Fold::total;
  if constexpr (std::is_floating_point_v<total> && !Fold::any_order)
    return -total{0};
  else if constexpr (std::is_same_v<typename Fold::item, typename Fold::result>)
    return fold.widen(fold.identity());
  else
    return 0;
}

/// Combines the totals of one segment's whole runs, and overwrites them on the way.
template <class Fold, class Run>
auto total_of_runs(const Fold& fold, std::span<Run> runs) -> typename Fold::total {
  const auto total_of = [&](std::span<Run> some) {
    auto sum = neutral_total(fold);
    for (const Run& run : some) sum = fold.combine(sum, run.sum);
    return sum;
  };
  const std::size_t whole = runs.size() / scatter_run;
  const auto rest = total_of(runs.subspan(whole * scatter_run));
  if (whole == 0) return rest;
  for (std::size_t i = 0; i < whole; ++i)
    runs[i].sum = total_of(runs.subspan(i * scatter_run, scatter_run));
  return fold.combine(total_of_runs(fold, runs.first(whole)), rest);
}

template <class Total>
struct run_total {
  Total sum;
  std::uint32_t tag;  ///< The count of a run that is still open, or the segment of a whole one.
};

template <class Fold>
void scatter_range(const Fold fold, const scatter_request& request, std::size_t first,
                   std::size_t end) {
  using run = run_total<typename Fold::total>;
  const auto memory = scratch_on_cpu((end - first) * sizeof(run));
  run* const open = static_cast<run*>(memory.get());
  const run fresh{neutral_total(fold), 0};
  std::uninitialized_fill_n(open, end - first, fresh);
  std::vector<run> whole;
  for_each_owned(
      request.index, first, end, end - first == request.results.rows, open,
      [&, values = request.values.as<typename Fold::item>().data](run& own, std::size_t at) {
        own.sum = fold.combine(own.sum, fold.widen(values[at]));
        if (++own.tag < scatter_run) [[likely]]
          return;
        whole.push_back({own.sum, static_cast<std::uint32_t>(&own - open)});
        own = fresh;
      });

  auto* const results = request.results.as<typename Fold::result>().data + first;
  const auto if_empty = given_or_identity(fold, request.given);
  for (std::size_t at = 0; at < end - first; ++at)
    results[at] = open[at].tag == 0 ? if_empty : fold.finish(open[at].sum, open[at].tag);
  std::ranges::stable_sort(whole, {}, &run::tag);
  for (auto begin = whole.begin(); begin != whole.end();) {
    const std::uint32_t at = begin->tag;
    const auto next = std::find_if(begin, whole.end(), [&](const run& r) { return r.tag != at; });
    results[at] =
        fold.finish(fold.combine(total_of_runs(fold, std::span(begin, next)), open[at].sum),
                    (next - begin) * scatter_run + open[at].tag);
    begin = next;
  }
}

}  // namespace

void scatter_items_on_cpu(const executor& on, const scatter_request& request) {
  share_segments(on, request.values.rows, request.results.rows,
                 [&](std::size_t first, std::size_t end) {
                   with_basic_fold(request.values.type, request.operation, request.values.rows,
                                   [&](auto fold) { scatter_range(fold, request, first, end); });
                 });
}

// A counting sort. The offset after a segment's own holds its count, then where its next item goes,
// and so at last its end.
void sort_by_segment_on_cpu(const executor& on, index_view index, mutable_index_view order,
                            mutable_index_view offsets) {
  const std::size_t segments = offsets.size() - 1;
  with_pointer(offsets, [&]<class Offset>(Offset* starts) {
    const auto for_each_item = [&](auto visit) {
      share_segments(on, index.size(), segments, [&](std::size_t first, std::size_t end) {
        for_each_owned(index, first, end, end - first == segments, starts + 1 + first, visit);
      });
    };
    std::fill_n(starts, segments + 1, 0);
    for_each_item([](Offset& count, std::size_t) { ++count; });
    for (Offset before = 0; Offset & count : std::span(starts + 1, segments))
      before += std::exchange(count, before);
    for_each_item([order](Offset& next, index_t at) { store(order, next++, at); });
  });
}

}  // namespace twinfold::detail::segmented
