// Gives each record a thread, twice. The first launch only counts what the record emits, so the
// compiler drops all that the count does not need. Once the engine has summed the counts, the
// second writes each pair straight to its place in input order: no buffer fills, and nothing is
// sorted.
#pragma once
#include "twinfold/core/detail/grid.cuh"
#include "twinfold/mapreduce/detail/emitter.hpp"
#include "twinfold/mapreduce/detail/gpu_job.hpp"

namespace twinfold::gpu {

/// One record's sink. It writes from `next` up to `end`, or only counts.
template <bool Writes>
struct column_sink {
  static constexpr bool may_be_full = true;

  struct writer {
    char* out;

    __device__ void operator()(char byte) { *out++ = byte; }
    __device__ void operator()(bytes piece) {
      for (const char byte : piece) *out++ = byte;
    }
  };

  const collect_arguments& arguments;
  pair_extent& next;
  pair_extent end = {};

  template <bool KeysVary, bool ValuesVary>
  __device__ detail::pair_place add(std::size_t key_size, std::size_t value_size) {
    const pair_extent at = next;
    next = {at.pairs + 1, at.key_bytes + key_size, at.value_bytes + value_size};
    if (!Writes || next.pairs > end.pairs || next.key_bytes > end.key_bytes ||
        next.value_bytes > end.value_bytes)
      return {};
    if (KeysVary) arguments.keys.sizes[at.pairs] = static_cast<std::uint32_t>(key_size);
    if (ValuesVary) arguments.values.sizes[at.pairs] = static_cast<std::uint32_t>(value_size);
    return {arguments.keys.data + at.key_bytes, arguments.values.data + at.value_bytes};
  }

  __device__ writer text_writer(char* out) const { return {out}; }

  // The host maps a failed batch again, and so learns the message and the first place.
  __device__ void fail(bytes /*at*/, const char* /*cause*/, const char* /*remedy*/) const {
    arguments.flags->has_failed = 1;
  }
};

template <class Record, class Job, class Sink>
__device__ void map_own_record(const Job& job, const detail::record_batch& records, Sink sink) {
  detail::column_emitter<detail::emitted_by<Job>, Sink> emit(sink, records);
  go_to(emit, thread_index());
  job.map(records.get<Record>(thread_index()), emit);
}

template <class Job, class Record>
__global__ void __launch_bounds__(block_size)
    count_emits(const __grid_constant__ Job job,
                const __grid_constant__ collect_arguments arguments) {
  const std::size_t record = thread_index();
  if (record >= arguments.records.count) return;
  pair_extent emitted{};
  map_own_record<Record>(job, arguments.records, column_sink<false>{arguments, emitted});
  if ((emitted.pairs | emitted.key_bytes | emitted.value_bytes) > pair_extent::most_of_a_record)
    arguments.flags->is_too_large = 1;
  const auto store = [&](const record_counts& counts, std::size_t count) {
    if (counts.each != nullptr) counts.each[record] = static_cast<std::uint32_t>(count);
  };
  store(arguments.pairs, emitted.pairs);
  store(arguments.keys.bytes, emitted.key_bytes);
  store(arguments.values.bytes, emitted.value_bytes);
}

template <class Job, class Record>
__global__ void __launch_bounds__(block_size)
    write_emits(const __grid_constant__ Job job,
                const __grid_constant__ collect_arguments arguments) {
  const std::size_t record = thread_index();
  if (record >= arguments.records.count) return;
  pair_extent next = arguments.start_of(record);
  const pair_extent end = arguments.start_of(record + 1);
  if (next.pairs == end.pairs) return;
  map_own_record<Record>(job, arguments.records, column_sink<true>{arguments, next, end});
  // Only a map that is not pure can do this.
  if (next.pairs != end.pairs || next.key_bytes != end.key_bytes ||
      next.value_bytes != end.value_bytes)
    arguments.flags->has_failed = 1;
}

}  // namespace twinfold::gpu
