#include "query/bind/whole_column_type.hpp"

#include <deque>

#include "engine/scan/column_sink.hpp"
#include "engine/scan/map_input.hpp"
#include "engine/scan/map_phase.hpp"

namespace twinfold::detail {
namespace {

class sampling_sink final : public cpu::column_sink {
 public:
  explicit sampling_sink(const cell_rules& rules)
      : column_sink(column_batch::most_rows, false), rules_(rules) {}

  bool may_want(const column_batch& /*batch*/) override { return true; }
  std::uint64_t finish() override { return 0; }
  void check_columns(const column_batch& /*batch*/) override {}

  void add_columns(const column_batch& batch) override {
    for (std::size_t row = 0; row < batch.rows; ++row)
      if (const bytes cell = batch.columns[0].cell(row); !rules_.is_marker(cell))
        sample_.offer(cell);
  }

  const content_sample& sample() const { return sample_; }

 private:
  const cell_rules& rules_;
  content_sample sample_;
};

class column_sampler final : public sink_maker {
 public:
  explicit column_sampler(const cell_rules& rules) : rules_(rules) {}

  cpu::sink& add_core() override { return sinks_.emplace_back(rules_); }
  gpu::sink& add_gpu() override { throw std::logic_error("a column is sampled by the cores"); }
  std::string why_only_cores() const override { return "its type is being found"; }

  content_sample sample() const {
    content_sample all;
    for (const sampling_sink& each : sinks_) all.add(each.sample());
    return all;
  }

 private:
  const cell_rules& rules_;
  std::deque<sampling_sink> sinks_;
};

}  // namespace

inferred_type infer_from_all_rows(column_finder columns, std::size_t position,
                                  const run_scope& scope) {
  columns.request(position, column_form::text);
  const input_plan plan = columns.narrowed();
  column_sampler sampler(columns.rules());
  // The pass that reads the values reports on the file.
  statistics before = std::exchange(scope.stats(), {});
  map_input({.plan = &plan}, scope.alone(), [&](split_source& records) {
    return map_all(false, records, sampler, "map", scope.state());
  });
  scope.stats() = std::move(before);
  return infer_type(sampler.sample(), columns.rules(), plan.table.symbol);
}

}  // namespace twinfold::detail
