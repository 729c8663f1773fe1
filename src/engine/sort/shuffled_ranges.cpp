#include "engine/sort/shuffled_ranges.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "cluster/collectives.hpp"
#include "engine/sort/condense.hpp"

namespace twinfold::detail {
namespace {

// The least that a range should have of a slab, in words, where there is a choice.
constexpr std::size_t piece_on_disk = 2 << 10;
constexpr std::size_t piece_in_memory = 64;
constexpr std::size_t ranges_per_rank = 16;
// Writing takes about a tenth of the time that sorting and formatting do.
constexpr double cost_of_writing = 0.1;

std::size_t root_of(std::size_t number) {
  return static_cast<std::size_t>(std::sqrt(static_cast<double>(number)));
}

std::size_t choose_range_count(set_size total, std::size_t pieces_per_slab,
                               const run_scope& scope) {
  const std::size_t scratch = scope.budget().scratch_per_thread();
  // Each slab has a start for each range, which comes to about the square of the ranges in bytes.
  const std::size_t most = root_of(scratch * scope.threads().size() / 8);
  const std::size_t needed = total.ranges_for(scratch);
  const std::size_t for_speed = std::min(
      total.ranges_for_cache(), std::max(pieces_per_slab, ranges_per_rank * scope.ranks().size()));
  // Where it takes two passes anyway, they share the work.
  const std::size_t wanted = needed > most ? std::min(most, 2 * root_of(needed)) : needed;
  return std::max(wanted, std::min(for_speed, std::max(most, scope.ranks().size())));
}

std::vector<std::uint32_t> choose_owners(const range_cuts& cuts, range_owners how,
                                         std::uint32_t ranks) {
  std::vector<std::uint32_t> owners(cuts.keys.size() + 1);
  const double others = ranks - 1;
  const double part_of_first =
      (how == range_owners::in_turn ? 1 : std::max(0.0, 1 - cost_of_writing * others)) / ranks;
  for (std::size_t range = 1, of_others = 0; ranks > 1 && range < owners.size(); ++range) {
    if (how == range_owners::in_stretches)
      owners[range] = cuts.is_inside_prefix[range - 1]
                          ? owners[range - 1]
                          : static_cast<std::uint32_t>(range * ranks / owners.size());
    else if (static_cast<double>(range - of_others) > part_of_first * static_cast<double>(range))
      owners[range] = 1 + static_cast<std::uint32_t>(of_others++ % (ranks - 1));
  }
  return owners;
}

bool may_cut_after(const range_cuts& cuts, std::size_t range, bool after_last) {
  return range < cuts.is_inside_prefix.size() ? cuts.is_inside_prefix[range] : after_last;
}

}  // namespace

/// Turns this rank's ranges into ones that fit.
class shuffled_ranges::refiner {
 public:
  refiner(const group_set& kind, const entry_order& order, const run_scope& scope,
          block_store& store)
      : kind_(kind),
        order_(order),
        scope_(scope.alone()),
        store_(store),
        partitioner_(scope_, store) {}

  std::vector<leaf> leaves;
  std::vector<range_facts> facts;

  void add(leaf range, bool may_cut_after_it) {
    const set_size size = range.among->sizes[range.index];
    if (size.entries > 1 && size.bytes_to_sort() > scope_.budget().scratch_per_thread()) {
      group_set groups = kind_;
      groups.blocks = range.among->blocks_of(range.index);
      groups.size = size.entries;
      if (split(groups, size, may_cut_after_it)) return;
      range = condensed(groups);
    }
    facts.push_back({.may_cut_after = may_cut_after_it, .size = range.among->sizes[range.index]});
    leaves.push_back(std::move(range));
  }

 private:
  bool split(const group_set& groups, set_size size, bool may_cut_after_it) {
    const std::size_t count = choose_range_count(size, 2, scope_);
    range_cuts cuts = choose_cuts(groups, order_, size, count, scope_);
    if (cuts.keys.empty()) cuts = find_any_cut(groups, order_);
    if (cuts.keys.empty()) return false;
    const std::vector<std::uint32_t> owners(cuts.keys.size() + 1);
    const auto shuffled = std::make_shared<const shuffled_entries>(
        partitioner_.shuffle(groups, splitters(std::move(cuts.keys), order_), owners));
    for (std::size_t index = 0; index < shuffled->sizes.size(); ++index)
      add({shuffled, index}, may_cut_after(cuts, index, may_cut_after_it));
    return true;
  }

  leaf condensed(const group_set& groups) const {
    const auto [words, entries] = condense(groups, order_, scope_);
    const shuffled_entries::part all{store_.keep(words),
                                     {0, static_cast<std::uint32_t>(words.size())}};
    return {std::make_shared<const shuffled_entries>(
                shuffled_entries{{all}, {{entries, words.size()}}}),
            0, true};
  }

  const group_set& kind_;
  const entry_order& order_;
  run_scope scope_;
  block_store& store_;
  range_partitioner partitioner_;
};

shuffled_ranges::shuffled_ranges(group_set groups, const entry_order& order, range_owners owners,
                                 const run_scope& scope)
    : store_(std::make_shared<block_store>(scope)) {
  communicator& ranks = scope.ranks();
  const set_size total{total_of(ranks, groups.size), total_of(ranks, groups.words())};
  const bool stays_in_memory = !is_true_of_any(
      ranks, !groups.is_in_memory() || groups.words() * sizeof(word) > scope.budget().room());

  std::optional<range_partitioner> first_pass(std::in_place, scope, *store_);
  const std::size_t pieces =
      first_pass->slab_words() / (stays_in_memory ? piece_in_memory : piece_on_disk);
  range_cuts cuts = choose_cuts(groups, order, total,
                                least_of(ranks, choose_range_count(total, pieces, scope)), scope);
  const std::vector<std::uint32_t> owner_of =
      choose_owners(cuts, owners, static_cast<std::uint32_t>(ranks.size()));
  const group_set kind = groups.kind();
  const auto shuffled = std::make_shared<const shuffled_entries>(
      first_pass->shuffle(std::move(groups), splitters(std::move(cuts.keys), order), owner_of));
  first_pass.reset();

  refiner own(kind, order, scope, *store_);
  std::vector<std::size_t> ends;  // Of the leaves of each own range.
  scope.work_apart([&](const std::atomic<bool>& is_stopped) {
    for (std::size_t range = 0; range < owner_of.size() && !is_stopped; ++range) {
      if (owner_of[range] != ranks.rank()) continue;
      own.add({shuffled, ends.size()}, may_cut_after(cuts, range, false));
      ends.push_back(own.leaves.size());
    }
  });

  const auto all_facts = gather_values(ranks, own.facts);
  const auto all_ends = gather_values(ranks, ends);
  std::vector<std::size_t> ranges_done(ranks.size());
  std::vector<std::size_t> leaves_done(ranks.size());
  for (const std::uint32_t owner : owner_of) {
    const std::size_t end = all_ends[owner][ranges_done[owner]++];
    for (std::size_t& next = leaves_done[owner]; next < end; ++next) {
      facts_.push_back(all_facts[owner][next]);
      facts_.back().owner = owner;
      leaves_.push_back(owner == ranks.rank() ? own.leaves[next] : leaf());
    }
  }
}

bool shuffled_ranges::needs_sorting(std::size_t range) const {
  return facts_[range].size.entries > 1 && !leaves_[range].is_condensed;
}

std::vector<std::span<const word>> shuffled_ranges::load(std::size_t range,
                                                         word_buffer& buffer) const {
  return load_all(leaves_[range].among->blocks_of(leaves_[range].index), buffer);
}

}  // namespace twinfold::detail
