// Both tables are in order, so they are cut at the same keys, and each stretch is walked twice:
// to count its keys, and to copy them. Values move in runs, and are never compared.
#include <algorithm>
#include <utility>

#include "engine/collect/cpu/grouping.hpp"

namespace twinfold::cpu {

using namespace detail;
using gpu::pair_extent;

namespace {

constexpr std::size_t values_per_task = 1 << 16;
constexpr std::size_t waves = 8;

/// An index into each table: of keys, or of values.
struct both_indexes {
  std::size_t some;
  std::size_t others;
};

class merger {
 public:
  merger(const table_view& some, const table_view& others, const key_order& order)
      : some_(some), others_(others), order_(order) {}

  std::vector<both_indexes> cut_into_stretches() const {
    std::vector<both_indexes> cuts{{0, 0}};
    const std::span<const index_t> starts(some_.groups, some_.size);
    for (auto next = starts.begin();
         (next = std::lower_bound(next, starts.end(), *next + index_t{values_per_task})) !=
         starts.end();) {
      const auto index = static_cast<std::size_t>(next - starts.begin());
      std::size_t low = cuts.back().others;
      for (std::size_t high = others_.size; low < high;) {
        const std::size_t middle = (low + high) / 2;
        order_.compare(others_.keys[middle], some_.keys[index]) < 0 ? low = middle + 1
                                                                    : high = middle;
      }
      cuts.push_back({index, low});
    }
    cuts.push_back({some_.size, others_.size});
    return cuts;
  }

  /// Calls visit(key, its first values, its last values' ends) for each key of a stretch.
  void for_each_key(both_indexes at, both_indexes end, auto&& visit) const {
    while (at.some < end.some || at.others < end.others) {
      const int side = at.some == end.some ? 1
                       : at.others == end.others
                           ? -1
                           : order_.compare(some_.keys[at.some], others_.keys[at.others]);
      const both_indexes next{at.some + (side <= 0 ? 1 : 0), at.others + (side >= 0 ? 1 : 0)};
      visit(side <= 0 ? some_.keys[at.some] : others_.keys[at.others], first_values(at),
            first_values(next));
      at = next;
    }
  }

  /// All values before `at` in either table come before these, which gives their place.
  void copy_values(both_indexes at, both_indexes end, const raw_column& into) const {
    while (at.some < end.some || at.others < end.others) {
      const bool is_turn_of_some =
          at.others == end.others ||
          (at.some < end.some && some_.tags[at.some] < others_.tags[at.others]);
      if (is_turn_of_some)
        copy_run(some_, at.some, end.some, others_, at.others, end.others, into);
      else
        copy_run(others_, at.others, end.others, some_, at.some, end.some, into);
    }
  }

 private:
  both_indexes first_values(both_indexes keys) const {
    return {some_.first_value(keys.some), others_.first_value(keys.others)};
  }

  /// Copies the values of `from` that come before the next one of `other`, and moves `at` on.
  static void copy_run(const table_view& from, std::size_t& at, std::size_t end,
                       const table_view& other, std::size_t other_at, std::size_t other_end,
                       const raw_column& into) {
    std::size_t stop = other_at == other_end ? end : at;
    while (stop < end && from.tags[stop] < other.tags[other_at]) ++stop;
    const std::size_t shift = other.values.start_of(other_at);
    const std::size_t first_byte = from.values.start_of(at);
    copy_item(into.data + first_byte + shift,
              {from.values.data + first_byte, from.values.start_of(stop) - first_byte});
    if (into.varies())
      for (std::size_t i = at + 1; i <= stop; ++i)
        into.offsets[i + other_at] = from.values.offsets[i] + static_cast<index_t>(shift);
    at = stop;
  }

  const table_view& some_;
  const table_view& others_;
  const key_order& order_;
};

/// Frees what a table holds for its first `keys` keys.
void discard_start(const table_view& merged, std::size_t keys) {
  const auto discard_column = [](const raw_column& column, std::size_t count) {
    discard_pages(column.data, column.data + column.start_of(count));
    if (column.varies()) discard_pages(column.offsets, column.offsets + count);
  };
  const std::size_t values = merged.first_value(keys);
  discard_column(merged.keys, keys);
  discard_column(merged.values, values);
  discard_pages(merged.tags, merged.tags + values);
  discard_pages(merged.groups, merged.groups + keys);
}

}  // namespace

table merge_groups(table some, table others, const key_order& order, thread_pool& threads) {
  if (some.extent.pairs < others.extent.pairs) std::swap(some, others);
  const merger both(some.view, others.view, order);
  const std::vector<both_indexes> cuts = both.cut_into_stretches();
  std::vector<pair_extent> starts(cuts.size());
  threads.for_each(cuts.size() - 1, [&](std::size_t i) {
    pair_extent keys{};
    both.for_each_key(cuts[i], cuts[i + 1], [&](bytes key, auto...) {
      keys += {1, key.size(), 0};
    });
    starts[i] = keys;
  });
  pair_extent keys{};
  for (pair_extent& start : starts) keys += std::exchange(start, keys);

  table made{{},
             {some.extent.pairs + others.extent.pairs, keys.key_bytes,
              some.extent.value_bytes + others.extent.value_bytes}};
  made.view = {
      keys.pairs, made.allocate_column(some.view.keys.width, keys.pairs, keys.key_bytes),
      made.allocate_column(some.view.values.width, made.extent.pairs, made.extent.value_bytes),
      allocate_on_host<index_t>(made.memory, keys.pairs + 1)};
  const table_view& into = made.view;
  const auto copy_stretch = [&](std::size_t i) {
    pair_extent next = starts[i];
    both.for_each_key(cuts[i], cuts[i + 1], [&](bytes key, both_indexes first, both_indexes end) {
      copy_item(into.keys.data + next.key_bytes, key);
      next += {1, key.size(), 0};
      if (into.keys.varies()) into.keys.offsets[next.pairs] = static_cast<index_t>(next.key_bytes);
      into.groups[next.pairs] = static_cast<index_t>(end.some + end.others);
      both.copy_values(first, end, into.values);
    });
  };
  // In waves, so that the two tables shrink as the third grows.
  const std::size_t stretches = cuts.size() - 1;
  for (std::size_t first = 0, count = 0; first < stretches; first += count) {
    count = std::min(divide_up(stretches, waves), stretches - first);
    threads.for_each(count, [&](std::size_t i) { copy_stretch(first + i); });
    discard_start(some.view, cuts[first + count].some);
    discard_start(others.view, cuts[first + count].others);
  }
  return made;
}

}  // namespace twinfold::cpu
