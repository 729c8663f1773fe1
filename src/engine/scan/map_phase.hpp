#pragma once
#include "engine/scan/split_source.hpp"

namespace twinfold::detail {

/// Where a run's pairs go.
class sink_maker {
 public:
  /// Called for each worker in turn, before any starts.
  virtual cpu::sink& add_core() = 0;
  /// Called at most once, by any worker.
  virtual gpu::sink& add_gpu() = 0;
  /// Whether `device::automatic` is to give the GPU all that it can take.
  virtual bool prefers_gpu() const { return false; }
  /// Where it is not empty, the cores map all records, whatever device was asked for.
  virtual std::string why_only_cores() const { return {}; }

 protected:
  ~sink_maker() = default;
};

/// Maps all records: workers take pieces until none is left, each for its own core or for the GPU.
/// Each device that took part gets a phase of this `name`. `has_kernels` says whether the job can
/// run on a GPU.
statistics map_all(bool has_kernels, split_source& records, sink_maker& sinks, const char* name,
                   context_state& ctx);

}  // namespace twinfold::detail
