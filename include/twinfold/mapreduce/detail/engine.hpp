// The engine's door, with the job's type erased.
#pragma once
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "twinfold/core/context.hpp"
#include "twinfold/core/statistics.hpp"
#include "twinfold/io/input.hpp"
#include "twinfold/mapreduce/detail/cpu_job.hpp"
#include "twinfold/mapreduce/detail/gpu_job.hpp"

namespace twinfold::detail {

struct erased_job {
  const void* job;
  std::size_t size;
  entry_format format;
  void (*map)(const void*, entry_format, const record_batch&, pair_buffer&);
  void (*combine)(const void*, entry_format, std::span<const entry_match>);
  const gpu::job_kernels* kernels;
};

/// Whether a run may leave a few keys in several entries, for a sort by key to combine.
enum class repeated_keys { none, allowed };

/// The entries of a run, in no order.
struct group_set {
  entry_format format;
  std::vector<std::span<const word>> blocks;
  std::size_t size = 0;
  std::shared_ptr<const void> memory;
  statistics stats;
  /// Empty where each key has one entry.
  std::function<void(entry_match)> combine_repeat = {};
};

group_set map_and_combine(const erased_job& job, const input_plan& plan, repeated_keys repeats,
                          const context& ctx);

template <class Job, class Record>
group_set map_and_combine(const Job& job, const input<Record>& records, repeated_keys repeats,
                          const context& ctx) {
  check_job<Job>();
  static_assert(
      requires(const Record& record, emitter<Job, cpu_sink>& emit) { job.map(record, emit); },
      "A job needs `void map(Record, auto& emit) const` for the record type of its input.");
  const entry_format format = format_of(job);
  group_set groups = map_and_combine(erased_job{&job, sizeof job, format, map_on_cpu<Job, Record>,
                                                combine_on_cpu<Job>, gpu::kernels_of<Job>},
                                     plan_of(records), repeats, ctx);
  if (repeats == repeated_keys::allowed)
    groups.combine_repeat = [job, format](entry_match match) {
      combine_on_cpu<Job>(&job, format, {&match, 1});
    };
  return groups;
}

enum class key_order { by_bytes, unsigned_integer, signed_integer };

/// One entry for each key of `groups`, by key and then by tag.
std::vector<const word*> order_by_key(group_set& groups, key_order order, const context& ctx);

}  // namespace twinfold::detail
