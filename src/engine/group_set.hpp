#pragma once
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "engine/entries.hpp"
#include "engine/spill/block_store.hpp"

namespace twinfold::detail {

/// `copy_entry` that writes nothing past the end.
inline void copy_exactly(word* into, const word* entry, std::size_t words) {
  std::memcpy(into, entry, 2 * sizeof(word));
  for (std::size_t at = words % 2; at < words; at += 2) {
    std::memcpy(into + at, entry + at, 2 * sizeof(word));
    asm("" : "+r"(at));
  }
}

/// This rank's entries, in no order.
struct group_set {
  entry_format format;
  std::vector<stored_block> blocks = {};
  std::size_t size = 0;
  std::vector<std::shared_ptr<const void>> memory = {};
  /// Empty where each key has one entry, among those of all ranks.
  std::function<void(entry_match)> combine_repeat = {};
  /// Entries with a greater tag are never combined, even where they are equal.
  std::uint32_t last_combined_tag = ~std::uint32_t{0};

  /// The same with no entries.
  group_set kind() const {
    return {
        .format = format, .combine_repeat = combine_repeat, .last_combined_tag = last_combined_tag};
  }

  std::size_t words() const;
  bool is_in_memory() const;
  void append(const group_set& more);
};

using block_share = std::span<const stored_block>;

/// Gives back the pages under blocks that lie close together, in the order of their addresses.
/// All else in their memory must be of no more use either.
void discard_blocks(block_share blocks);

/// `groups.blocks` in at most `count` shares of about the same size.
std::vector<block_share> cut_into_shares(const group_set& groups, std::size_t count);
/// As many as make a few for each thread, or one for few groups.
std::size_t usual_shares(const group_set& groups, const thread_pool& threads);

/// Has each thread call the function that `make_visitor(worker_index)` gives it for some of the
/// entries, which last for that call alone if they are on disk. It returns whether it wants more.
void visit_entries(const group_set& groups, const run_scope& scope, auto&& make_visitor) {
  const auto shares = cut_into_shares(groups, usual_shares(groups, scope.threads()));
  scope.share(shares.size(), [&](std::size_t worker_index) {
    return [&, visit = make_visitor(worker_index), buffer = word_buffer(),
            wants_more = true](std::size_t share) mutable {
      const block_share blocks = shares[share];
      for (std::size_t i = 0; i < blocks.size() && wants_more; ++i) {
        if (i + 1 < blocks.size() && blocks[i + 1].data != nullptr)
          prefetch_block(blocks[i + 1].data);
        for_each_entry(blocks[i].load(buffer), groups.format,
                       [&](const word* entry) { wants_more = visit(entry); });
      }
    };
  });
}

}  // namespace twinfold::detail
