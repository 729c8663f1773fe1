#include "query/finish/roll_up.hpp"

#include <deque>
#include <map>

#include "engine/spill/entry_writer.hpp"
#include "query/entries.hpp"

namespace twinfold::detail {
namespace {

/// One thread's. It merges the states of a few keys at a time, which is all for a total.
class rolled_entries {
 public:
  rolled_entries(entry_writer& out, const state_layout& layout) : out_(out), layout_(layout) {}

  void add(const std::string& key, const word* entry) {
    constexpr std::size_t most_bytes = 256 << 10;
    const entry_format format = layout_.format();
    const std::uint32_t tag = entry_format::tag(entry);
    if (entry_tag::is_attachment(tag)) {
      const bytes body = format.key(entry).substr(tag & entry_tag::size_mask);
      word* const state = out_.add(format, key + std::string(body),
                                   entry_tag::attachment | static_cast<std::uint32_t>(key.size()));
      std::fill_n(state, format.value_words, 0);
      return out_.may_spill();
    }
    const auto [held, is_new] = states_.try_emplace({tag, key}, entry, entry + format.key_offset());
    if (const entry_match match{held->second.data(), entry}; !is_new)
      return layout_.merge({&match, 1});
    bytes_ += key.size() + (format.key_offset() + 16) * sizeof(word);
    if (bytes_ > most_bytes) flush();
  }

  void flush() {
    for (const auto& [name, entry] : std::exchange(states_, {})) {
      std::copy(entry.begin() + 1, entry.end(),
                out_.add(layout_.format(), name.second, name.first));
      out_.may_spill();
    }
    bytes_ = 0;
  }

 private:
  entry_writer& out_;
  const state_layout& layout_;
  std::map<std::pair<std::uint32_t, std::string>, std::vector<word>> states_;  // By tag and key.
  std::size_t bytes_ = 0;
};

}  // namespace

std::string null_cells(std::span<const key_column> keys) {
  std::string cells;
  for (const key_column& key : keys)
    cells += static_cast<char>(key.is_text ? text_header::null : integer_mark::null);
  return cells;
}

group_set roll_up(const group_set& groups, std::size_t first, std::size_t end,
                  const group_query& query, const run_scope& scope) {
  const std::span keys(query.keys());
  const std::string nulls = null_cells(keys.subspan(first, end - first));
  const entry_writers writers(scope);
  std::deque<rolled_entries> by_worker;
  while (by_worker.size() < scope.threads().size())
    by_worker.emplace_back(writers[by_worker.size()], query.layout());
  visit_entries(groups, scope, [&](std::size_t worker_index) {
    return [&, worker_index, rolled = std::string()](const word* entry) mutable {
      const bytes key = group_key_of(entry, groups.format);
      rolled.assign(cells_of_key(key, 0, first, keys))
          .append(nulls)
          .append(cells_of_key(key, end, keys.size(), keys));
      by_worker[worker_index].add(rolled, entry);
      return true;
    };
  });
  scope.work_apart([&](const auto& /*is_stopped*/) {
    std::ranges::for_each(by_worker, &rolled_entries::flush);
  });

  group_set rolled = writers.join(groups.format);
  rolled.last_combined_tag = groups.last_combined_tag;
  rolled.combine_repeat = [&layout = query.layout()](entry_match match) {
    layout.merge({&match, 1});
  };
  return rolled;
}

}  // namespace twinfold::detail
