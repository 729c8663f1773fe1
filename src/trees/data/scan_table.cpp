#include "trees/data/scan_table.hpp"

#include <algorithm>

#include "engine/scan/frame_splits.hpp"
#include "engine/scan/map_input.hpp"
#include "formats/jsonl/late_fields.hpp"
#include "twinfold/mapreduce/detail/engine.hpp"

namespace twinfold::trees {
namespace {

class alignas(64) steps_sink final : public cpu::sink {
 public:
  steps_sink(const scan_steps& steps, std::size_t worker_index)
      : steps_(steps), worker_index_(worker_index) {}

  void start(std::uint64_t chunk) override { chunk_ = chunk; }
  void add(const detail::record_batch& rows) override { steps_.add(rows, worker_index_); }
  void try_out(const detail::record_batch& rows) override { steps_.try_out(rows); }
  void end_chunk() override { steps_.end_chunk(chunk_, worker_index_); }
  std::uint64_t finish() override { return 0; }

 private:
  const scan_steps& steps_;
  std::size_t worker_index_;
  std::uint64_t chunk_ = 0;
};

statistics scan_splits(detail::split_source& splits, const context& ctx, const scan_steps& steps) {
  detail::context_state& state = detail::context_state::of(ctx);
  std::size_t size = ctx.options().chunk_size;
  if (size == 0)
    size = std::clamp<std::size_t>(splits.size().value_or(~0U), 4096, steps.usual_chunk_size);
  splits.prepare(state.threads().size(), {});
  state.threads().for_each(state.threads().size(), [&](std::size_t worker_index) {
    steps_sink sink(steps, worker_index);
    detail::worker self{worker_index, sink};
    try {
      while (splits.map_on_core(self, size)) state.report(*splits.so_far());
    } catch (...) {
      splits.fail(std::current_exception());
    }
  });
  statistics stats;
  splits.conclude(stats);
  return stats;
}

/// `share` must last.
std::unique_ptr<detail::split_source> splits_in_order(const table_input& table, const context& ctx,
                                                      detail::frame_share& share) {
  share.numbers_chunks = true;
  detail::context_state& state = detail::context_state::of(ctx);
  return plan_of(table).is_parquet() ? detail::splits_of_frame(plan_of(table), state, share)
                                     : detail::numbered_splits(plan_of(table), state);
}

}  // namespace

statistics scan_share(const table_input& table, const context& ctx, communicator& ranks,
                      const std::function<void()>& start, const scan_steps& steps) {
  return detail::map_sources({&plan_of(table)}, detail::context_state::of(ctx), ranks,
                             [&](detail::split_source& splits) {
                               start();
                               return scan_splits(splits, ctx, steps);
                             });
}

statistics scan_in_order(const table_input& table, const context& ctx, const scan_steps& steps) {
  detail::frame_share whole;
  const auto splits = splits_in_order(table, ctx, whole);
  statistics stats = scan_splits(*splits, ctx, steps);
  jsonl::check_fields_met(plan_of(table), splits->fields_met());
  return stats;
}

void scan_start(const table_input& table, const context& ctx, const scan_steps& steps) {
  detail::frame_share whole;
  const auto splits = splits_in_order(table, ctx, whole);
  splits->prepare(1, {});
  steps_sink sink(steps, 0);
  detail::worker self{0, sink};
  while (splits->map_on_core(self, steps.usual_chunk_size) && self.records == 0) {
  }
}

}  // namespace twinfold::trees
