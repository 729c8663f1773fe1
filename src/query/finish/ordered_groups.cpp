// In the order of the keys, a group's entries meet in the sort, and are finished as they are
// written. Any other order needs each group to be one state first, or else is for `shaped_rows`.
#include "query/finish/ordered_groups.hpp"

#include <atomic>
#include <utility>

#include "cluster/collectives.hpp"
#include "engine/sort/ordered_ranges.hpp"
#include "engine/spill/merge_repeats.hpp"
#include "query/finish/result_order.hpp"
#include "query/finish/shaped_rows.hpp"
#include "query/finish/top_k.hpp"

namespace twinfold::detail {
namespace {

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
      : query_(query), format_(groups.format), order_(query, groups, scope) {
    const std::optional<std::uint64_t> limit = query.order().limit;
    if (limit == 0U) return;
    if (query.keys().empty() && total_of(scope.ranks(), groups.size) == 0) {
      facts_.resize(1);  // Totals over no rows are still a row.
      return;
    }
    const range_owners owners =
        query.is_sharded() ? range_owners::in_stretches : range_owners::in_turn_for_writing;
    if (query.order().is_usual() || query.keys().empty()) {
      facts_ = ranges_.emplace(std::move(groups), order_.of_groups(format_), scope, owners).facts();
      return;
    }
    if (groups.combine_repeat) groups = merge_repeats(std::move(groups), merging, scope);
    if (limit && *limit <= top_k::largest) groups = likely_first(groups, scope);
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
  sort_key_writer as_asked() const {
    return [&query = query_, encoder = order_.as_asked(), format = format_](const word* entry,
                                                                            byte_buffer& key) {
      const bytes group_key = group_key_of(entry, format);
      const std::size_t held = format.words(entry) * sizeof(word);
      vector_writer write{key.room_for((encoder.terms.size() + 1) * encoder.longest_for(held))};
      cell_store texts;
      const auto cell_of = [&](std::size_t aggregate) -> cell_with_text {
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

  group_set likely_first(const group_set& groups, const run_scope& scope) const {
    const entry_writers kept(scope);
    visit_entries(groups, scope, [&](std::size_t worker_index) {
      return top_entries(kept[worker_index], format_, as_asked(), query_.order().limit,
                         scope.budget());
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

finished_result order_groups(group_set groups, const group_query& query, const erased_job& merging,
                             const run_scope& scope) {
  groups.last_combined_tag = entry_tag::attachment - 1;
  const bool sorts_states = !query.order().is_usual() && !query.keys().empty();
  if (query.shape().needs_rows() || (sorts_states && !has_only_usual_states(groups, scope)))
    return shape_rows(std::move(groups), query, scope);
  return {std::make_unique<ordered_groups>(std::move(groups), query, merging, scope),
          query.shape().columns};
}

}  // namespace twinfold::detail
