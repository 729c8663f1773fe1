#include "engine/sort/order_by_key.hpp"

#include <algorithm>
#include <utility>

#include "cluster/watch.hpp"
#include "columns/normalised_key.hpp"

namespace twinfold::detail {
namespace {

void append_plain(byte_buffer& key, bytes raw, plain_order order) {
  if (order == plain_order::by_bytes) return append_sortable(key, raw);
  char* big_endian = key.extend(raw.size());
  std::ranges::reverse_copy(raw, big_endian);
  if (order == plain_order::signed_integer) *big_endian = static_cast<char>(*big_endian ^ 0x80);
}

/// For a job's own order, a sort key starts with the size and bytes of the job's key.
bytes take_raw_key(std::string_view& key) {
  const bytes raw(key.data() + sizeof(word), __builtin_bswap64(load_word(key.data())));
  key.remove_prefix(sizeof(word) + raw.size());
  return raw;
}

}  // namespace

entry_order order_of_keys(const key_order& order, entry_format format,
                          numbered_key (*key_of)(const word*, entry_format)) {
  entry_order made;
  made.write_key = [=](const word* entry, byte_buffer& key) {
    const auto [raw, number] = key_of(entry, format);
    if (order.by_job == nullptr) {
      append_plain(key, raw, order.plain);
    } else {
      append_sortable(key, raw.size());
      key.append(raw);
    }
    append_sortable(key, number);
  };
  made.prefix_of = [](std::string_view key) { return key.size() - sizeof(word); };
  if (order.by_job != nullptr)
    made.is_before = [order](std::string_view a, std::string_view b) {
      const int side = order.compare(take_raw_key(a), take_raw_key(b));
      return side != 0 ? side < 0 : a < b;
    };
  return made;
}

table table_in_order(group_set groups, entry_order order, table_shape shape, const run_scope& scope,
                     const std::function<void(std::span<const word* const>, table_piece&)>& fill) {
  const ordered_ranges ranges(std::move(groups), std::move(order), scope,
                              range_owners::in_stretches);
  std::size_t bytes = 0;
  for (const std::size_t range : ranges.own())
    bytes += ranges.facts()[range].size.words * sizeof(word);

  table made;
  scope.work_apart([&](const std::atomic<bool>& is_stopped) {
    thread_pool& threads = scope.threads();
    table_builder builder(shape, shape.is_grouped ? 2 * bytes : bytes + bytes / 8, scope);
    std::vector<ordered_ranges::workspace> spaces(threads.size());
    std::vector<table_piece> pieces(threads.window());
    threads.for_each_in_order(
        ranges.own().size(),
        [&](std::size_t task, std::size_t worker_index) {
          if (is_stopped) throw stopped_by_other_rank();
          table_piece& piece = pieces[task % pieces.size()];
          piece.clear();
          fill(ranges.sorted(ranges.own()[task], spaces[worker_index]), piece);
        },
        [&](std::size_t task) { builder.add(pieces[task % pieces.size()]); });
    made = builder.finish();
  });
  return made;
}

table order_by_key(group_set groups, const erased_job& job, const run_scope& scope) {
  const auto key_of = [](const word* entry, entry_format format) {
    return numbered_key{format.key(entry), entry_format::tag(entry)};
  };
  return table_in_order(
      std::move(groups), order_of_keys(job.order, job.format, key_of),
      {.pairs = job.pairs, .has_tags = true}, scope,
      [&](std::span<const word* const> sorted, table_piece& piece) {
        for (const word* entry : sorted) {
          piece.keys.add(job.format.key(entry));
          piece.values.add(
              {reinterpret_cast<const char*>(entry_format::value(entry)), job.pairs.value_width});
          piece.tags.push_back(entry_format::tag(entry));
        }
      });
}

}  // namespace twinfold::detail
