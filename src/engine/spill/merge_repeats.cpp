// An order by hash brings a key's entries into one range, and that needs a table but no sort.
#include "engine/spill/merge_repeats.hpp"

#include <utility>

#include "cluster/collectives.hpp"
#include "columns/normalised_key.hpp"
#include "engine/aggregate/group_table.hpp"
#include "engine/random_hasher.hpp"
#include "engine/sort/shuffled_ranges.hpp"
#include "engine/spill/entry_writer.hpp"

namespace twinfold::detail {

group_set merge_repeats(group_set groups, const erased_job& job, const run_scope& scope) {
  const combiner with{job, gather_values(scope.ranks(), random_hasher())[0]};
  groups.combine_repeat = [&](entry_match match) { job.combine(job.job, job.format, {&match, 1}); };
  const entry_order by_hash{
      [&](const word* entry, byte_buffer& key) { append_sortable(key, with.hash(entry)); }};
  const shuffled_ranges ranges(std::move(groups), by_hash, range_owners::in_turn, scope);

  const entry_writers merged(scope);
  scope.share(ranges.facts().size(), [&](std::size_t worker_index) {
    return [&, worker_index, buffer = word_buffer(), pool = memory_pool(scope.budget()),
            table = group_table()](std::size_t range) mutable {
      if (ranges.facts()[range].owner != scope.ranks().rank()) return;
      for (const auto block : ranges.load(range, buffer)) table.merge(block, with, pool);
      for (const entry_block& block : table.blocks())
        for_each_entry(block.entries(), job.format, [&](const word* entry) {
          merged[worker_index].add_copy(entry, job.format);
        });
      table.clear(pool);
    };
  });
  return merged.join(job.format);
}

}  // namespace twinfold::detail
