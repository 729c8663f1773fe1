// The loops that the CPU runs for a job. The engine calls each for a batch at a time, so it needs
// no template, and the job's own code is inlined where it counts.
#pragma once
#include <span>

#include "twinfold/mapreduce/detail/cpu_sinks.hpp"

namespace twinfold::detail {

/// Calls `loop` with the job. One that is set up at run time may offer a simpler equivalent, so
/// that its settings are looked at once for a batch and not for every record.
template <class Job>
void with_fastest_form(const void* erased, auto&& loop) {
  const Job& job = *static_cast<const Job*>(erased);
  if constexpr (requires { job.with_simplest_form(loop); })
    job.with_simplest_form(loop);
  else
    loop(job);
}

/// Throws the current exception again: as a record_fault, where the record is to blame.
[[noreturn]] void blame_record(std::size_t index, const emit_buffer& buffer);

template <class Record>
void map_records(const auto& job, const record_batch& batch, auto& emit,
                 const emit_buffer& buffer) {
  std::size_t index = 0;
  try {
    for (; index < batch.count; ++index) {
      go_to(emit, index);
      job.map(batch.get<Record>(index), emit);
    }
  } catch (...) {
    blame_record(index, buffer);
  }
}

// Each takes a copy of the batch, whose fields can then stay in registers.
template <class Record, class Job>
[[gnu::flatten, gnu::noinline]] void map_to_entries(const Job& job, entry_format format,
                                                    const record_batch batch, entry_buffer& pairs) {
  entry_emitter<Job, cpu_entry_sink> emit({pairs, batch}, batch, format);
  map_records<Record>(job, batch, emit, pairs);
}

template <class Job, class Record>
[[gnu::flatten]] void map_to_columns(const void* erased, const record_batch batch,
                                     column_buffer& pairs) {
  const Job job = *static_cast<const Job*>(erased);
  column_emitter<emitted_by<Job>, cpu_column_sink> emit({pairs, batch}, batch);
  map_records<Record>(job, batch, emit, pairs);
}

template <class Job, class Record>
void map_on_cpu(const void* erased, entry_format format, const record_batch& records,
                entry_buffer& pairs) {
  with_fastest_form<Job>(
      erased, [&](const auto& job) { map_to_entries<Record>(job, format, records, pairs); });
}

/// Two entries with one key.
struct entry_match {
  word* into;
  const word* from;
};

template <class Job>
void combine_on_cpu(const void* erased, entry_format format, std::span<const entry_match> matches) {
  with_fastest_form<Job>(erased, [=](const auto& job) {
    for (const entry_match& match : matches) combine_entries(job, format, match.into, match.from);
  });
}

}  // namespace twinfold::detail
