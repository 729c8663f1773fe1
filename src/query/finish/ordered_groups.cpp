// In the order of the keys, a group's entries meet in the sort, and are finished as they are
// written. Any other order needs each group to be one entry first: a state, or else a finished row.
#include "query/finish/ordered_groups.hpp"

#include <atomic>
#include <utility>

#include "cluster/collectives.hpp"
#include "engine/sort/ordered_ranges.hpp"
#include "engine/spill/merge_repeats.hpp"
#include "query/finish/result_order.hpp"
#include "query/finish/top_k.hpp"

namespace twinfold::detail {
namespace {

/// For each key, whether it has a cell that is neither a number nor missing.
std::vector<std::int64_t> find_words_in_keys(const group_set& groups, const group_query& query,
                                             const run_scope& scope) {
  const std::vector<key_column>& keys = query.keys();
  std::vector<std::atomic<bool>> has_words(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i)
    has_words[i] = !keys[i].is_text || query.sorts_by_bytes();
  if (std::count(has_words.begin(), has_words.end(), false) != 0)
    visit_entries(groups, scope, [&](std::size_t /*worker_index*/) {
      return [keys = std::span(keys), has_words = has_words.data(),
              markers = query.rules().markers(), format = groups.format](const word* entry) {
        key_reader reader{format.key(entry).data()};
        bool is_undecided = false;
        for (std::atomic<bool>* found = has_words; const key_column& key : keys) {
          const bytes cell = reader.take(key.is_text);
          std::atomic<bool>& has_word = *found++;
          if (has_word.load(std::memory_order_relaxed)) continue;
          if (sorts_as_number(cell, markers))
            is_undecided = true;
          else
            has_word = true;
        }
        return is_undecided;
      };
    });
  std::vector<std::int64_t> found(has_words.begin(), has_words.end());
  scope.ranks().reduce(found, communicator::operation::max);
  return found;
}

bool has_only_usual_states(const group_set& groups, const run_scope& scope) {
  std::atomic<bool> has_others = false;
  visit_entries(groups, scope, [&](std::size_t /*worker_index*/) {
    return [&](const word* entry) {
      if (entry_format::tag(entry) != 0) has_others = true;
      return !has_others;
    };
  });
  return !is_true_of_any(scope.ranks(), has_others);
}

class ordered_groups final : public result_parts {
 public:
  ordered_groups(group_set groups, const group_query& query, const erased_job& merging,
                 const run_scope& scope)
      : query_(query),
        format_(groups.format),
        order_(query, find_words_in_keys(groups, query, scope)) {
    const std::optional<std::uint64_t> limit = query.order().limit;
    if (limit == 0U) return;
    if (query.keys().empty() && total_of(scope.ranks(), groups.size) == 0) {
      facts_.resize(1);  // Totals over no rows are still a row.
      return;
    }
    const range_owners owners =
        query.is_sharded() ? range_owners::in_stretches : range_owners::in_turn_for_writing;
    if (query.order().is_usual() || query.keys().empty()) {
      facts_ = ranges_.emplace(std::move(groups), by_keys(), scope, owners).facts();
      return;
    }
    if (!has_only_usual_states(groups, scope)) {
      groups = finished_rows(std::move(groups), scope);
    } else {
      if (groups.combine_repeat) groups = merge_repeats(std::move(groups), merging, scope);
      if (limit && *limit <= top_k::largest) groups = likely_first(groups, scope);
    }
    // The ranges past the limit are never sorted.
    ranges_.emplace(std::move(groups), entry_order{as_asked()}, scope, owners);
    for (std::uint64_t left = limit.value_or(~std::uint64_t{0});
         range_facts each : ranges_->facts()) {
      if (left == 0) break;
      left -= each.size.entries = std::min(left, each.size.entries);
      facts_.push_back(each);
    }
  }

  const std::vector<range_facts>& facts() const override { return facts_; }

  reader make_reader() const override {
    return [this, space = std::make_shared<ordered_ranges::workspace>(),
            entries = std::make_shared<entry_reader>(query_, format_)](
               std::size_t part, const batch_consumer& consume) {
      if (!ranges_) return entries->read_nothing(consume);
      const entry_list sorted = ranges_->sorted(part, *space);
      entries->read(sorted.first(std::min(sorted.size(), facts_[part].size.entries)), consume);
    };
  }

 private:
  entry_order by_keys() const {
    const auto write_start = [encoder = order_.by_keys(), format = format_](
                                 const word* entry, std::size_t enough, byte_buffer& key) {
      const bytes group_key = group_key_of(entry, format);
      vector_writer write{key.room_for(encoder.longest_for(group_key.size()))};
      encoder.write_keys(group_key, enough, write);
      key.keep_to(write.out);
    };
    const auto write_key = [=](const word* entry, byte_buffer& key) {
      write_start(entry, SIZE_MAX, key);
    };
    const auto finish_large = [this](const group_set& entries, const run_scope& alone) {
      finisher large(query_, format_);
      byte_buffer row;
      const std::span<const word> entry =
          large.finish_large(entries, alone).write_row(0, format_, row);
      return std::vector(entry.begin(), entry.end());
    };
    entry_order made{.write_key = write_key, .condense = finish_large};
    if (query_.keys().size() > 1) made.write_start = write_start;
    return made;
  }

  sort_key_writer as_asked() const {
    return [&query = query_, encoder = order_.as_asked(), format = format_](const word* entry,
                                                                            byte_buffer& key) {
      const bytes group_key = group_key_of(entry, format);
      const std::size_t held = format.words(entry) * sizeof(word);
      vector_writer write{key.room_for((encoder.terms.size() + 1) * encoder.longest_for(held))};
      cell_store texts;
      const auto cell_of = [&](std::size_t aggregate) -> cell_with_text {
        if (entry_format::tag(entry) != 0)
          return {finished_row::cells_after(group_key)[aggregate], group_key.data()};
        // The order of `count`, which is worth sparing a call.
        if (const auto* count = std::get_if<count_aggregate>(&query.aggregates()[aggregate]))
          return {count->finish(state_view{entry_format::value(entry)}, home_scale), nullptr};
        const fixed_point cell = finish_state(query, aggregate, entry, texts);
        return {cell, texts.text()};
      };
      encoder.write(group_key, cell_of, write);
      key.keep_to(write.out);
    };
  }

  /// Keeps one thread's entries, but for those that are known to come after the limit.
  auto make_keeper(entry_writer& out, const run_scope& scope) const {
    return [&out, format = format_, write_key = as_asked(),
            best = top_k(query_.order().limit, scope.budget()),
            key = byte_buffer()](const word* entry) mutable {
      key.clear();
      if (best.has_limit()) write_key(entry, key);
      if (best.admits(key.view())) out.add_copy(entry, format);
      return true;
    };
  }

  group_set likely_first(const group_set& groups, const run_scope& scope) const {
    const entry_writers kept(scope);
    visit_entries(groups, scope,
                  [&](std::size_t worker_index) { return make_keeper(kept[worker_index], scope); });
    return kept.join(format_);
  }

  group_set finished_rows(group_set groups, const run_scope& scope) const {
    const ordered_ranges ranges(std::move(groups), by_keys(), scope);
    const entry_writers kept(scope);
    scope.share(ranges.own().size(), [&](std::size_t worker_index) {
      return [&, keep = make_keeper(kept[worker_index], scope), space = ordered_ranges::workspace(),
              rows = finisher(query_, format_), slice = std::vector<entry_list>(),
              entry = byte_buffer()](std::size_t task) mutable {
        entry_reader::for_each_slice(ranges.sorted(ranges.own()[task], space), format_, slice, [&] {
          const finished_groups& done = rows.finish(slice);
          for (std::size_t i = 0; i < slice.size(); ++i)
            keep(done.write_row(i, format_, entry).data());
        });
      };
    });
    return kept.join(format_);
  }

  const group_query& query_;
  const entry_format format_;
  const result_order order_;
  std::optional<ordered_ranges> ranges_;
  std::vector<range_facts> facts_;
};

}  // namespace

std::unique_ptr<const result_parts> order_groups(group_set groups, const group_query& query,
                                                 const erased_job& merging,
                                                 const run_scope& scope) {
  groups.last_combined_tag = entry_tag::attachment - 1;
  return std::make_unique<ordered_groups>(std::move(groups), query, merging, scope);
}

}  // namespace twinfold::detail
