#include "trees/data/scan_table.hpp"

#include <algorithm>
#include <limits>

#include "cluster/collectives.hpp"
#include "engine/scan/frame_splits.hpp"
#include "formats/jsonl/late_fields.hpp"

namespace twinfold::trees {
namespace {

constexpr std::int64_t after_all_chunks = std::numeric_limits<std::int64_t>::max() - 1;

class alignas(64) steps_sink final : public cpu::sink {
 public:
  steps_sink(const scan_steps& steps, std::size_t worker_index)
      : steps_(steps), worker_index_(worker_index) {}

  /// The first chunk that was started and not ended, which is one that failed.
  std::int64_t first_failed() const { return std::min(failed_, open_); }

  void start(std::uint64_t chunk) override {
    failed_ = first_failed();
    open_ = static_cast<std::int64_t>(chunk);
  }
  void add(const detail::record_batch& rows) override { steps_.add(rows, worker_index_); }
  void try_out(const detail::record_batch& rows) override { steps_.try_out(rows); }
  void end_chunk() override {
    steps_.end_chunk(open_, worker_index_);
    open_ = after_all_chunks;
  }
  std::uint64_t finish() override { return 0; }

 private:
  const scan_steps& steps_;
  std::size_t worker_index_;
  std::int64_t open_ = after_all_chunks;
  std::int64_t failed_ = after_all_chunks;
};

/// Small inputs are cut finer, so that every rank gets some.
std::size_t choose_chunk_size(std::optional<std::uint64_t> total, std::size_t ranks,
                              std::size_t usual) {
  constexpr std::size_t chunks_per_rank = 8;
  return std::clamp<std::size_t>(total.value_or(~0U) / (ranks == 1 ? 1 : chunks_per_rank * ranks),
                                 4096, usual);
}

}  // namespace

void scan_table(const table_input& table, const context& ctx, communicator& ranks,
                const scan_steps& steps, statistics& stats) {
  detail::context_state& state = detail::context_state::of(ctx);
  std::vector<steps_sink> sinks;
  while (sinks.size() < state.threads().size()) sinks.emplace_back(steps, sinks.size());
  const detail::input_plan& plan = plan_of(table);
  std::vector<std::string> fields_met;
  std::exception_ptr failure;
  try {
    detail::frame_share share{ranks.rank(), ranks.size(), true};
    const auto splits = plan.is_parquet() ? detail::splits_of_frame(plan, state, share)
                                          : detail::splits_in_turn(plan, state, ranks);
    std::size_t size = ctx.options().chunk_size;
    if (size == 0) size = choose_chunk_size(splits->size(), ranks.size(), steps.usual_chunk_size);
    splits->prepare(sinks.size(), {});
    state.threads().for_each(sinks.size(), [&](std::size_t worker_index) {
      detail::worker self{worker_index, sinks[worker_index]};
      try {
        while (splits->map_on_core(self, size)) state.report(*splits->so_far());
      } catch (...) {
        splits->fail(std::current_exception());
      }
    });
    splits->conclude(stats);
    fields_met = splits->fields_met();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  const steps_sink& first = *std::ranges::min_element(sinks, {}, &steps_sink::first_failed);
  detail::throw_first_failure(ranks, failure, first.first_failed());
  if (plan.is_json()) jsonl::check_fields_met(plan, detail::gather_lists(ranks, fields_met));
}

}  // namespace twinfold::trees
