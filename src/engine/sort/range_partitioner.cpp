#include "engine/sort/range_partitioner.hpp"

#include <algorithm>
#include <future>
#include <mutex>
#include <numeric>
#include <utility>

#include "cluster/collectives.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t largest_slab = 64 << 20;
constexpr std::size_t largest_slab_to_send = 8 << 20;  // So that little waits for the last round.
constexpr std::size_t slabs_received_at_once = 2;

std::vector<block_share> cut_into_slabs(const group_set& groups, std::size_t slab_words) {
  std::vector<block_share> slabs;
  for (auto next = groups.blocks.begin(); next != groups.blocks.end();) {
    const auto begin = next;
    for (std::size_t words = (next++)->size;
         next != groups.blocks.end() && words + next->size <= slab_words;)
      words += (next++)->size;
    slabs.emplace_back(begin, next);
  }
  return slabs;
}

}  // namespace

std::vector<stored_block> shuffled_entries::blocks_of(std::size_t range) const {
  std::vector<stored_block> blocks;
  for (const auto& [block, starts] : parts)
    if (const std::size_t size = starts[range + 1] - starts[range]; size != 0)
      blocks.push_back(block.part(starts[range], size));
  return blocks;
}

class range_partitioner::pass {
 public:
  pass(range_partitioner& tools, const group_set& groups, const splitters& bounds,
       const std::vector<std::uint32_t>& owners)
      : tools_(tools),
        ranks_(tools.scope_.ranks()),
        format_(groups.format),
        bounds_(bounds),
        slabs_(cut_into_slabs(groups, tools.slab_words_)),
        first_places_(ranks_.size() + 1) {
    for (const std::uint32_t owner : owners) ++first_places_[owner + 1];
    shuffled_.sizes.resize(first_places_[ranks_.rank() + 1]);
    std::partial_sum(first_places_.begin(), first_places_.end(), first_places_.begin());
    std::vector<std::uint32_t> next = first_places_;
    for (const std::uint32_t owner : owners) place_of_range_.push_back(next[owner]++);
  }

  shuffled_entries run_alone() {
    std::mutex mutex;
    share_tasks(slabs_.size(), tools_.scope_.threads(), [&](std::size_t index) {
      return [&, &own = tools_.workspaces_[index]](std::size_t slab) {
        sort(slab, own, own.slabs[0]);
        const stored_block& first = slabs_[slab][0];
        const stored_block block = is_lone_entry(slab, own) && tools_.store_.has(first)
                                       ? first
                                       : tools_.store_.keep(own.slabs[0].words);
        const std::lock_guard lock(mutex);
        add_part(block, own.slabs[0].counts);
      };
    });
    return std::move(shuffled_);
  }

  shuffled_entries run_in_rounds() {
    thread_pool& threads = tools_.scope_.threads();
    const std::size_t width = least_of(ranks_, threads.size());
    const std::size_t most_slabs = greatest_of(ranks_, slabs_.size());
    // Within a node the cores themselves move the bytes, and a lone one can only do that in turn.
    const bool overlaps = width > 1 || ranks_.size_on_node() != ranks_.size();
    const std::launch when = overlaps ? beside_or_in_turn : std::launch::deferred;
    for (std::size_t round = 0; round <= divide_up(most_slabs, width); ++round) {
      std::future<void> sorting = std::async(when, [&] {
        threads.for_each(width, [&](std::size_t index) {
          workspace& own = tools_.workspaces_[index];
          sort(round * width + index, own, own.slabs[round % 2]);
        });
      });
      for (std::size_t index = 0; round != 0 && index < width; ++index)
        if ((round - 1) * width + index < most_slabs)
          exchange(tools_.workspaces_[index].slabs[(round - 1) % 2]);
      fail_together(ranks_, [&] {
        sorting.get();
        if (failure_) std::rethrow_exception(failure_);
      });
      discard_slabs(round * width, (round + 1) * width);
    }
    return std::move(shuffled_);
  }

 private:
  using count = sorted_slab::count;

  /// Whether the slab that was just sorted is one entry from disk, which needs no second copy.
  bool is_lone_entry(std::size_t slab, const workspace& own) const {
    return own.places.size() == 1 && slabs_[slab].size() == 1 && slabs_[slab][0].file != nullptr;
  }

  /// A slab past the last is empty.
  void sort(std::size_t slab, workspace& own, sorted_slab& into) const {
    into.counts.assign(place_of_range_.size(), {});
    into.words = {};
    if (slab >= slabs_.size()) return;
    tools_.scope_.state().report({"ordering", slab, slabs_.size()});
    const entry_format format = format_;
    const auto blocks = load_all(slabs_[slab], own.loaded);
    own.places.clear();
    bounds_.find_ranges(blocks, format, [&](const word* entry, std::size_t range) {
      count& found = into.counts[own.places.emplace_back(place_of_range_[range])];
      ++found.entries;
      found.words += static_cast<std::uint32_t>(format.words(entry));
    });

    if (is_lone_entry(slab, own)) {
      into.words = blocks[0];
      if (!tools_.scope_.is_alone()) std::swap(own.loaded, into.buffer);  // To outlast the next.
      return;
    }

    const std::span<word> sorted = into.buffer.room_for(words_in(into.counts));
    std::vector<word*> cursors;
    cursors.reserve(into.counts.size());
    for (word* next = sorted.data(); const count each : into.counts)
      cursors.push_back(std::exchange(next, next + each.words));
    for (const std::uint32_t* place = own.places.data(); const auto block : blocks)
      for_each_entry(block, format, [&](const word* entry) {
        const std::size_t words = format.words(entry);
        word*& cursor = cursors[*place++];
        copy_exactly(std::exchange(cursor, cursor + words), entry, words);
      });
    into.words = sorted;
  }

  void discard_slabs(std::size_t first, std::size_t end) const {
    if (first >= slabs_.size()) return;
    // From the slab before, for the page that they share.
    const block_share from = slabs_[first - std::min<std::size_t>(first, 1)];
    const block_share to = slabs_[std::min(end, slabs_.size()) - 1];
    discard_blocks({from.data(), to.data() + to.size()});
  }

  static std::size_t words_in(std::span<const count> counts) {
    std::size_t words = 0;
    for (const count each : counts) words += each.words;
    return words;
  }

  void add_part(stored_block block, std::span<const count> counts) {
    if (block.size == 0) return;
    std::vector<std::uint32_t> starts(counts.size() + 1);
    for (std::size_t range = 0; range < counts.size(); ++range) {
      starts[range + 1] = starts[range] + counts[range].words;
      shuffled_.sizes[range].entries += counts[range].entries;
      shuffled_.sizes[range].words += counts[range].words;
    }
    shuffled_.parts.push_back({block, std::move(starts)});
  }

  /// What one rank is about to send another: a count for each of that one's ranges, and then one
  /// with the most words that it has for any rank.
  using heading = std::vector<count>;

  void exchange(sorted_slab& slab) {
    std::vector<heading> sent;
    std::vector<std::span<const word>> messages;
    std::uint32_t longest = 0;
    for (std::size_t rank = 0, start = 0; rank < ranks_.size(); ++rank) {
      sent.emplace_back(slab.counts.begin() + first_places_[rank],
                        slab.counts.begin() + first_places_[rank + 1]);
      messages.push_back(slab.words.subspan(start, words_in(sent.back())));
      start += messages.back().size();
      longest = std::max(longest, static_cast<std::uint32_t>(messages.back().size()));
    }
    std::vector<heading> told(ranks_.size(), heading(shuffled_.sizes.size() + 1));
    std::vector<std::span<const std::byte>> to;
    std::vector<std::span<std::byte>> from;
    for (std::size_t rank = 0; rank < ranks_.size(); ++rank) {
      sent[rank].push_back({0, longest});
      to.push_back(as_bytes(std::span(sent[rank])));
      from.push_back(as_writable_bytes(std::span(told[rank])));
    }
    ranks_.exchange(to, from);

    // All ranks may have their entries for the same one, and must then take turns.
    for (std::size_t first = 0, end = 1; first < ranks_.size(); first = end++) {
      for (std::size_t words = told[first].back().words;
           end < ranks_.size() &&
           (words += told[end].back().words) <= slabs_received_at_once * tools_.slab_words_;)
        ++end;
      take_turn(first, end, messages, told);
    }
    if (slab.words.size() > tools_.slab_words_) slab = {};
  }

  void take_turn(std::size_t first, std::size_t end,
                 std::span<const std::span<const word>> messages, std::span<const heading> told) {
    const auto counts_from = [&](std::size_t rank) {
      return std::span(told[rank]).first(shuffled_.sizes.size());
    };
    std::size_t total = 0;
    for (std::size_t rank = first; rank < end; ++rank) total += words_in(counts_from(rank));
    word* const kept = total != 0 ? tools_.store_.try_allocate(total) : nullptr;
    const std::span<word> space =
        kept != nullptr ? std::span(kept, total) : tools_.received_.room_for(total);

    std::vector<std::span<const std::byte>> to(ranks_.size());
    std::vector<std::span<std::byte>> from(ranks_.size());
    if (first <= ranks_.rank() && ranks_.rank() < end)
      std::ranges::transform(messages, to.begin(), [](auto words) { return as_bytes(words); });
    for (std::size_t rank = first, start = 0; rank < end; start += words_in(counts_from(rank++)))
      from[rank] = as_writable_bytes(space.subspan(start, words_in(counts_from(rank))));
    ranks_.exchange(to, from);

    stored_block all = std::span<const word>(space);
    try {
      if (kept == nullptr && total != 0) all = tools_.store_.spill(space);
    } catch (const output_error&) {
      failure_ = std::current_exception();  // The others wait for the rest of this round.
    }
    for (std::size_t rank = first, start = 0; rank < end; start += words_in(counts_from(rank++)))
      add_part(all.part(start, words_in(counts_from(rank))), counts_from(rank));
  }

  range_partitioner& tools_;
  communicator& ranks_;
  entry_format format_;
  const splitters& bounds_;
  std::vector<block_share> slabs_;
  std::vector<std::uint32_t> first_places_;  // Of each rank's ranges among the counts.
  std::vector<std::uint32_t> place_of_range_;
  shuffled_entries shuffled_;
  std::exception_ptr failure_;
};

range_partitioner::range_partitioner(const run_scope& scope, block_store& store)
    : scope_(scope), store_(store), workspaces_(scope.threads().size()) {
  const std::size_t scratch = scope.budget().scratch_per_thread();
  // One slab is loaded and one sorted, with their places. With ranks, more are on their way.
  const std::size_t bytes = scope.is_alone() ? std::min(scratch * 2 / 5, largest_slab)
                                             : std::min(scratch / 6, largest_slab_to_send);
  slab_words_ = least_of(scope.ranks(), bytes / sizeof(word));
}

shuffled_entries range_partitioner::shuffle(group_set groups, const splitters& bounds,
                                            const std::vector<std::uint32_t>& owners) {
  if (!scope_.is_alone()) std::ranges::stable_sort(groups.blocks, {}, &stored_block::data);
  pass work(*this, groups, bounds, owners);
  return scope_.is_alone() ? work.run_alone() : work.run_in_rounds();
}

}  // namespace twinfold::detail
