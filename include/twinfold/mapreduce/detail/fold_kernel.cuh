// Combines pairs that the engine has sorted by slot. No two threads ever touch one group, so any
// `combine` works, with no atomics and no locks, and one hot key is spread over all threads like
// any other input. Each launch leaves an eighth as many pairs for the next.
#pragma once
#include "twinfold/core/detail/grid.cuh"
#include "twinfold/mapreduce/detail/entry_values.hpp"
#include "twinfold/mapreduce/detail/gpu_job.hpp"

namespace twinfold::gpu {

__device__ inline const detail::word* add_group(const group_block& block, const detail::word* entry,
                                                std::size_t words) {
  const std::size_t start = take_from(block.used, words);
  for (std::size_t i = 0; i < words; ++i) block.words[start + i] = entry[i];
  const std::size_t end = start + words;
  for (auto slice = start / block.slice_words + 1; slice * block.slice_words <= end; ++slice)
    block.slice_starts[slice] = end;
  return block.words + start;
}

/// A gap after each strip keeps the threads of a warp in different banks of shared memory.
__device__ constexpr unsigned padded(unsigned index) {
  return index + index / fold_arguments::strip;
}

/// A thread's strip and the pair after it. The block loads them together, so the loads coalesce.
class strip_view {
 public:
  /// All threads of the block must call.
  __device__ explicit strip_view(const fold_arguments& arguments) {
    __shared__ std::uint32_t slots[padded(block_size * fold_arguments::strip) + 1];
    __shared__ std::uint32_t offsets[padded(block_size * fold_arguments::strip) + 1];
    const std::size_t first = std::size_t{blockIdx.x} * block_size * fold_arguments::strip;
    for (unsigned i = threadIdx.x; i <= block_size * fold_arguments::strip; i += block_size) {
      const bool exists = first + i < arguments.count;
      slots[padded(i)] = exists ? arguments.input.slots[first + i] : sorted_pairs::no_slot;
      offsets[padded(i)] = exists ? arguments.input.offsets[first + i] : 0;
    }
    __syncthreads();
    slots_ = slots + padded(threadIdx.x * fold_arguments::strip);
    offsets_ = offsets + padded(threadIdx.x * fold_arguments::strip);
  }

  __device__ std::uint32_t slot(unsigned index) const { return slots_[padded(index)]; }
  __device__ std::uint32_t offset(unsigned index) const { return offsets_[index]; }

 private:
  const std::uint32_t* slots_;
  const std::uint32_t* offsets_;
};

/// The combined value of a run of pairs, held by the thread where it is small enough.
template <class Job>
class run_total {
 public:
  __device__ run_total(const Job& job, detail::entry_format format) : job_(job), format_(format) {}

  __device__ bool is_empty() const { return first_ == nullptr; }

  __device__ void add(detail::word* pair) {
    if (!is_empty()) return detail::combine_entries(job_, format_, total(), pair);
    first_ = pair;
    if (is_held()) copy_value(held_, pair);
  }

  __device__ void move_into(detail::word* group) {
    detail::combine_entries(job_, format_, group, total());
    first_ = nullptr;
  }

  /// The run's first pair, with the total as its value.
  __device__ const detail::word* take_entry() {
    detail::word* entry = first_;
    if (is_held()) copy_value(entry, held_);
    first_ = nullptr;
    return entry;
  }

 private:
  static constexpr std::size_t held_words =
      detail::has_lanes<Job> ? 16 : detail::words_of<typename Job::value>;

  __device__ std::size_t value_words() const {
    return detail::has_lanes<Job> ? format_.value_words : held_words;
  }
  __device__ bool is_held() const { return value_words() <= held_words; }
  __device__ detail::word* total() { return is_held() ? held_ : first_; }
  __device__ void copy_value(detail::word* to, const detail::word* from) const {
    for (std::size_t i = 0; i < value_words(); ++i) format_.value(to)[i] = format_.value(from)[i];
  }

  const Job& job_;
  detail::entry_format format_;
  detail::word* first_ = nullptr;
  detail::word held_[1 + held_words];  // An entry with no key.
};

template <class Job>
__device__ void update_group(const fold_arguments& arguments, std::uint32_t slot,
                             run_total<Job>& run) {
  const detail::word held = arguments.table[slot];
  detail::word* group = detail::slot::entry(held);
  // A slot that this batch claimed still points at one of its pairs.
  if (group < arguments.pairs || group >= arguments.pairs + arguments.pair_words)
    return run.move_into(group);
  const detail::word* entry = run.take_entry();
  arguments.table[slot] =
      detail::slot::moved(held, add_group(arguments.groups, entry, arguments.format.words(entry)));
}

/// A run of pairs with one slot ends in exactly one strip, whose thread alone updates that group.
/// What a strip holds of a run that goes on is carried to the next launch.
template <class Job>
__global__ void __launch_bounds__(block_size)
    fold_pairs(const __grid_constant__ Job job, const __grid_constant__ fold_arguments arguments) {
  const strip_view strip(arguments);
  run_total<Job> run(job, arguments.format);
#pragma unroll 1
  for (unsigned i = 0; i < fold_arguments::strip; ++i) {
    const std::uint32_t slot = strip.slot(i);
    const bool is_pair = slot != sorted_pairs::no_slot;
    if (is_pair) run.add(arguments.pairs + strip.offset(i));
    __syncwarp();  // Or the threads that skip a step run ahead, and each waits for memory alone.
    if (is_pair && strip.slot(i + 1) != slot) update_group(arguments, slot, run);
    __syncwarp();
  }
  if (thread_index() * fold_arguments::strip >= arguments.count) return;
  const bool goes_on = !run.is_empty();
  arguments.carried.slots[thread_index()] =
      goes_on ? strip.slot(fold_arguments::strip) : sorted_pairs::no_slot;
  arguments.carried.offsets[thread_index()] =
      goes_on ? static_cast<std::uint32_t>(run.take_entry() - arguments.pairs) : 0;
}

}  // namespace twinfold::gpu
