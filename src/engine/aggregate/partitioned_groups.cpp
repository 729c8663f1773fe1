#include "engine/aggregate/partitioned_groups.hpp"

#include "engine/random_hasher.hpp"

namespace twinfold::detail {

partitioned_groups::partitioned_groups(const erased_job& job, const run_scope& scope)
    : scope_(scope),
      combiner_{job, random_hasher()},
      shared_(std::make_unique<partitions>(combiner_, scope.budget())),
      overflow_(scope, scope.threads().size() + 1) {}

partitioned_groups::entrance& partitioned_groups::add_entrance() {
  entry_writer& overflow = overflow_[entrances_.size()];
  return entrances_.emplace_back(*shared_, pools_->emplace_back(scope_.budget()), overflow);
}

group_set partitioned_groups::finish(bool sorts_by_key) {
  constexpr std::size_t entries_worth_threads = 4 << 10;
  const std::size_t workers = shared_->size() < entries_worth_threads ? 1 : scope_.threads().size();
  share_tasks(partitions::count, std::min(workers, entrances_.size()), scope_.threads(),
              [&](std::size_t worker_index) {
                return [&, worker_index](std::size_t index) {
                  entrances_[worker_index].inlet.settle(index, sorts_by_key);
                };
              });
  group_set groups{.format = combiner_.job.format, .memory = {pools_}};
  shared_->list_groups(groups);
  groups.append(overflow_.join(groups.format));
  return groups;
}

}  // namespace twinfold::detail
