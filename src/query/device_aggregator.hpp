// The GPU's side of `group`, for code that knows nothing of CUDA.
#pragma once
#include <functional>
#include <memory>

#include "engine/gpu_sinks.hpp"
#include "query/cpu/entry_output.hpp"
#include "query/expr/content_sample.hpp"
#include "query/finish/result_parts.hpp"

namespace twinfold::gpu {

class aggregator : public sink {
 public:
  /// One for each of the query's sampled columns.
  virtual std::vector<detail::content_sample> samples() const = 0;

  /// Whether it has kept all its groups, and has `bytes` more of memory.
  virtual bool has_room_for(std::size_t bytes) const = 0;

  /// Readies all that it holds for the host, and returns the number of slices that this comes in.
  virtual std::size_t prepare_slices() = 0;
  /// Any thread may call it, once for each slice.
  virtual void send_slice(std::size_t slice, cpu::entry_output& to) const = 0;

  /// The whole result, for when it has had all rows. Null where the host must finish some group, or
  /// the device has no room to order them.
  virtual std::unique_ptr<const detail::result_parts> finish() = 0;
};

/// `query` must outlast it and its result. When its memory is full it calls `take`, which is to
/// have the host take its slices.
std::unique_ptr<aggregator> make_aggregator(const detail::group_query& query,
                                            const detail::run_scope& scope,
                                            std::function<void()> take);

}  // namespace twinfold::gpu
