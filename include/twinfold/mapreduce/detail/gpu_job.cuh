// A job's two kernels. `map` gives each record a thread and writes what it emits to a buffer.
// The engine finds each pair's slot and sorts the pairs by it. `fold` then combines neighbours,
// and no two of its threads ever touch one group: any `combine` works, with no atomics and no
// locks, and one hot key is spread over all threads like any other input.
#pragma once
#include "twinfold/core/detail/grid.cuh"
#include "twinfold/mapreduce/detail/emitter.hpp"
#include "twinfold/mapreduce/detail/gpu_job.hpp"

namespace twinfold::gpu {

class pair_sink {
 public:
  static constexpr bool may_be_full = true;

  /// Gathers bytes in a register, since stores of single bytes are slow.
  struct writer {
    detail::word* out;
    std::size_t size = 0;
    detail::word pending = 0;

    __device__ void operator()(char byte) {
      pending |= detail::word{static_cast<unsigned char>(byte)} << (size % 8 * 8);
      if (++size % 8 != 0) return;
      out[size / 8 - 1] = pending;
      pending = 0;
    }
    __device__ void operator()(bytes piece) {
      for (const char byte : piece) (*this)(byte);
    }
    __device__ void pad() {
      if (size != 0 && size % 16 == 0) return;
      out[size / 8] = pending;
      if (size % 16 < 8) out[size / 8 + 1] = 0;
    }
  };

  __device__ explicit pair_sink(const map_arguments& arguments) : arguments_(arguments) {}

  __device__ detail::word* reserve(std::size_t words) {
    const entry_count before{
        take_from(&arguments_.totals->emitted.packed, entry_count::one_of(words))};
    if (before.words() + words > arguments_.capacity ||
        before.entries() >= arguments_.capacity / arguments_.format.words_for(0)) {
      arguments_.totals->is_full = 1;
      return nullptr;
    }
    arguments_.offsets[before.entries()] = static_cast<std::uint32_t>(before.words());
    return arguments_.pairs + before.words();
  }
  __device__ void commit(std::size_t /*words*/) {}

  __device__ writer key_writer(detail::word* key) const { return {key}; }

  // The host maps a failed batch again, and so learns the message and the first place.
  __device__ void fail(bytes /*at*/, const char* /*cause*/, const char* /*remedy*/) {
    arguments_.totals->has_failed = 1;
  }

 private:
  const map_arguments& arguments_;
};

template <class Job, class Record>
__global__ void __launch_bounds__(block_size)
    map_records(const __grid_constant__ Job job, const __grid_constant__ map_arguments arguments) {
  if (thread_index() >= arguments.count) return;
  detail::emitter<Job, pair_sink> emit(pair_sink(arguments), arguments.format);
  job.map(arguments.records.get<Record>(arguments.first + thread_index()), emit);
}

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

template <class Job>
__device__ void update_group(const Job& job, const fold_arguments& arguments, std::uint32_t slot,
                             const detail::word* folded) {
  const detail::word held = arguments.table[slot];
  detail::word* group = detail::slot::entry(held);
  // A slot that this batch claimed still points at one of its pairs.
  if (group >= arguments.pairs && group < arguments.pairs + arguments.pair_words)
    arguments.table[slot] = detail::slot::moved(
        held, add_group(arguments.groups, folded, arguments.format.words(folded)));
  else
    detail::combine_entries(job, arguments.format, group, folded);
}

/// A run of pairs with one slot ends in exactly one strip, whose thread alone updates that group.
/// What a strip holds of a run that goes on is carried to the next launch.
template <class Job>
__global__ void __launch_bounds__(block_size)
    fold_pairs(const __grid_constant__ Job job, const __grid_constant__ fold_arguments arguments) {
  const strip_view strip(arguments);
  if (thread_index() * fold_arguments::strip >= arguments.count) return;

  detail::word* folded = nullptr;
#pragma unroll 1
  for (unsigned i = 0; i < fold_arguments::strip; ++i) {
    const std::uint32_t slot = strip.slot(i);
    if (slot == sorted_pairs::no_slot) continue;
    detail::word* pair = arguments.pairs + strip.offset(i);
    if (folded == nullptr)
      folded = pair;
    else
      detail::combine_entries(job, arguments.format, folded, pair);
    if (strip.slot(i + 1) == slot) continue;
    update_group(job, arguments, slot, folded);
    folded = nullptr;
  }
  const bool goes_on = folded != nullptr;
  arguments.carried.slots[thread_index()] =
      goes_on ? strip.slot(fold_arguments::strip) : sorted_pairs::no_slot;
  arguments.carried.offsets[thread_index()] =
      goes_on ? static_cast<std::uint32_t>(folded - arguments.pairs) : 0;
}

/// The record type of a job, read off the first parameter of its `map`.
template <class Job, class Record, class Emit>
std::remove_cvref_t<Record> first_parameter(void (Job::*)(Record, Emit&) const);
template <class Record, class Emit>
std::remove_cvref_t<Record> first_parameter(void (*)(Record, Emit&));
template <class Job>
using record_of = decltype(first_parameter(&Job::template map<detail::emitter<Job, pair_sink>>));

template <class Job>
int launch_map(const void* job, const map_arguments& arguments, cudaStream_t stream) {
  return launch(map_records<Job, record_of<Job>>, arguments.count, stream,
                *static_cast<const Job*>(job), arguments);
}

template <class Job>
int launch_fold(const void* job, const fold_arguments& arguments, cudaStream_t stream) {
  return launch(fold_pairs<Job>, detail::divide_up(arguments.count, fold_arguments::strip), stream,
                *static_cast<const Job*>(job), arguments);
}

template <class Job>
inline constexpr job_kernels compiled_kernels{launch_map<Job>, launch_fold<Job>};

template <class... Jobs>
int register_jobs() {
  (detail::check_job<Jobs>(), ...);
  ((kernels_of<Jobs> = &compiled_kernels<Jobs>), ...);
  return sizeof...(Jobs);
}

}  // namespace twinfold::gpu
