// What holds the pairs that the GPU emits, for code that knows nothing of CUDA.
#pragma once
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "columns/column.hpp"
#include "engine/entries.hpp"
#include "engine/table.hpp"

namespace twinfold::gpu {

/// From `offset` on, counted like an anchor's, a batch's records follow one another in the input.
struct piece_start {
  std::uint32_t offset;
  std::uint64_t order;
};

class sink {
 public:
  virtual ~sink() = default;

  /// The stream that all its work is queued on.
  virtual CUstream_st* stream() const = 0;
  virtual bool needs_order() const = 0;

  /// Maps records in device memory. Returns false where the job failed on one, and keeps nothing.
  /// Where it throws out_of_memory it keeps nothing either, and needs `hand_over` to go on.
  virtual bool add(const detail::record_batch& records, std::span<const piece_start> pieces) = 0;

  /// The same for a job that takes columns. The views are on the host, and their values on the
  /// device.
  virtual bool add_columns(const detail::column_batch& /*batch*/, bool /*is_whole_input*/) {
    return false;
  }
  /// Whether the last records were refused for being unusual, and not for being bad.
  virtual bool has_declined() const { return false; }

  /// Has the host take all that it holds, and frees that. Returns false where there was nothing.
  virtual bool hand_over() = 0;

  const phase_statistics& counts() const { return counts_; }

 protected:
  phase_statistics counts_;
};

class combining_sink : public sink {
 public:
  /// All groups, as runs of whole entries in device memory.
  virtual std::vector<std::span<const detail::word>> slices() const = 0;
  /// The same as a table in device memory, by key and then by tag.
  virtual detail::table ordered() = 0;
};

class collecting_sink : public sink {
 public:
  /// In device memory, which must not outlive the sink.
  virtual detail::pair_list& pairs() = 0;

  // These take the pairs, which must be in input order, and give a table in device memory.
  /// Needs `can_join`.
  virtual detail::table joined() = 0;
  virtual bool can_join() const = 0;
  /// With `with_turns`, each value's tag is the turn of its block. Needs `can_group`.
  virtual detail::table grouped(bool with_turns) = 0;
  virtual bool can_group() const = 0;
};

// `take` copies the sink's `slices` or `pairs` to the host.
std::unique_ptr<combining_sink> make_combining_sink(const detail::combiner& with,
                                                    std::function<void()> take);
std::unique_ptr<collecting_sink> make_collecting_sink(const detail::erased_job& job,
                                                      std::function<void()> take);

}  // namespace twinfold::gpu
