#pragma once
#include <deque>
#include <memory>

#include "engine/aggregate/partitioned_groups.hpp"
#include "engine/scan/map_phase.hpp"
#include "query/cpu/aggregating_sink.hpp"
#include "query/device_aggregator.hpp"
#include "twinfold/jobs/report.hpp"

namespace twinfold::detail {

/// False where a source is a pipe.
bool can_read_again(const input_plan& plan);

/// To the engine, a query is a job that combines states. `layout` must last.
erased_job merging_job(const state_layout& layout);

/// One pass of a bound query over its input, on all devices and ranks.
class query_run final : private sink_maker {
 public:
  /// Aggregates all rows. `scope` must last.
  query_run(std::shared_ptr<const group_query> query, const run_scope& scope);

  /// Of all ranks: one for each of the query's sampled columns.
  std::vector<content_sample> samples() const;
  /// Whether any row has passed the filter.
  bool has_rows() const;

  /// Warns of the rows that had no match.
  void remark_on_lookups() const;

  report finish() &&;

 private:
  cpu::sink& add_core() override;
  gpu::sink& add_gpu() override;
  bool prefers_gpu() const override { return prefers_gpu_; }
  std::string why_only_cores() const override { return query_->why_only_cores(); }
  statistics map(split_source& records);
  bool would_finish_sooner_on_gpu() const;
  void finish_shuffle();
  void take_from_gpu(std::deque<cpu::aggregating_sink>& takers, std::size_t count);
  finished_result finish_on_host();

  std::shared_ptr<const group_query> query_;
  const run_scope& scope_;
  erased_job merging_;
  bool prefers_gpu_ = false;
  std::optional<partitioned_groups> groups_;
  std::optional<cpu::row_shuffle> shuffle_;
  std::deque<cpu::aggregating_sink> cores_;
  std::deque<cpu::aggregating_sink> for_gpu_;  // One, which takes the groups of a GPU that is full.
  std::unique_ptr<gpu::aggregator> on_gpu_;
};

}  // namespace twinfold::detail
