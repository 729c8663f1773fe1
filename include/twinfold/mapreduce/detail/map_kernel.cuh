// Gives each record a thread, and writes what it emits to one buffer of entries. A warp takes its
// space with one atomic. Where the buffer fills, the engine enlarges it and maps the batch again.
#pragma once
#include "twinfold/core/detail/grid.cuh"
#include "twinfold/mapreduce/detail/emitter.hpp"
#include "twinfold/mapreduce/detail/gpu_job.hpp"

namespace twinfold::gpu {

class entry_sink {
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

  __device__ explicit entry_sink(const map_arguments& arguments) : arguments_(arguments) {}

  __device__ detail::word* reserve(std::size_t words) {
    const entry_count before{
        take_from(&arguments_.totals->emitted.packed, entry_count::one_of(words))};
    if (before.words() + words > arguments_.capacity ||
        before.entries() >= arguments_.capacity / arguments_.format.words_for(0)) {
      arguments_.totals->is_full = 1;
      return nullptr;
    }
    arguments_.offsets[before.entries()] = static_cast<std::uint32_t>(before.words());
    offset_ = static_cast<std::uint32_t>(before.words());
    return is_staged(words) ? staging(threadIdx.x) : arguments_.pairs + offset_;
  }

  /// The threads that are here together copy out each staged entry with one store.
  __device__ void commit(std::size_t words) const {
    if (!is_staged(words)) return;
    const unsigned callers = __activemask();
    const unsigned lane = threadIdx.x % warp_size;
    const unsigned rank = __popc(callers & ((1U << lane) - 1));
    __syncwarp(callers);
    for (unsigned rest = callers; rest != 0; rest &= rest - 1) {
      const unsigned owner = __ffs(rest) - 1;
      const unsigned size = __shfl_sync(callers, static_cast<unsigned>(words), owner);
      detail::word* to = arguments_.pairs + __shfl_sync(callers, offset_, owner);
      const detail::word* from = staging(threadIdx.x - lane + owner);
#pragma unroll 1
      for (unsigned i = rank; i < size; i += __popc(callers)) to[i] = from[i];
    }
    __syncwarp(callers);
  }

  __device__ writer key_writer(detail::word* key) const { return {key}; }

  // The host maps a failed batch again, and so learns the message and the first place.
  __device__ void fail(bytes /*at*/, const char* /*cause*/, const char* /*remedy*/) {
    arguments_.totals->has_failed = 1;
  }

 private:
  static constexpr std::size_t most_staged_words = 13;  // Odd, for the banks' sake.

  /// Written a word at a time by its own thread, all but the shortest entry would be slow.
  __device__ static bool is_staged(std::size_t words) {
    return words > 4 && words <= most_staged_words;
  }
  __device__ static detail::word* staging(unsigned thread) {
    __shared__ detail::word entries[block_size][most_staged_words];
    return entries[thread];
  }

  const map_arguments& arguments_;
  std::uint32_t offset_ = 0;
};

template <class Job, class Record>
__global__ void __launch_bounds__(block_size)
    map_records(const __grid_constant__ Job job, const __grid_constant__ map_arguments arguments) {
  if (thread_index() >= arguments.count) return;
  detail::entry_emitter<Job, entry_sink> emit(entry_sink(arguments), arguments.records,
                                              arguments.format);
  go_to(emit, arguments.first + thread_index());
  job.map(arguments.records.get<Record>(arguments.first + thread_index()), emit);
}

}  // namespace twinfold::gpu
