// `describe` is one count by two keys, a column's number and a cell of that column. Each column has
// a pre-aggregation table of its own, and they all share the partitions. No order is needed.
#include "twinfold/jobs/describe.hpp"

#include "cluster/collectives.hpp"
#include "columns/cpu/readers.hpp"
#include "engine/scan/map_input.hpp"
#include "engine/scan/same_input.hpp"
#include "engine/spill/merge_repeats.hpp"
#include "formats/jsonl/late_fields.hpp"
#include "query/describe/column_summary.hpp"
#include "query/finish/report_body.hpp"
#include "query/finish/shaped_rows.hpp"
#include "query/query_run.hpp"

namespace twinfold {

using namespace detail;

namespace {

/// The first key also tells how the cell's file writes its numbers.
constexpr std::size_t decimal_rules = 4;

class cell_counter final : public cpu::column_sink {
 public:
  /// `columns` are those of the batches.
  cell_counter(const group_query& query, std::span<const described_column* const> columns,
               partitioned_groups::entrance& way_in, const memory_budget& budget)
      : column_sink(column_batch::most_rows, false),
        columns_(columns),
        out_(query, way_in.inlet, way_in.overflow, budget) {
    constexpr std::size_t smallest_table = 16 << 10, largest_table = 32 << 20;
    const std::size_t share =
        budget.scratch_per_thread() / 2 / std::max(columns.size(), std::size_t{1});
    while (tables_.size() < columns.size())
      tables_.emplace_back(
          query, cpu::partial_groups::limits{std::clamp(share, smallest_table, largest_table), 0});
  }

  bool may_want(const column_batch& /*batch*/) override { return true; }
  void check_columns(const column_batch& /*batch*/) override {}

  void add_columns(const column_batch& batch) override {
    for (std::size_t i = 0; i < tables_.size(); ++i) {
      std::fill_n(numbers_.begin(), batch.rows,
                  i * decimal_rules + static_cast<std::size_t>(batch.columns[i].style.rule));
      const column_view keys[] = {{.stored = storage::signed_integers,
                                   .width = sizeof numbers_[0],
                                   .values = reinterpret_cast<const char*>(numbers_.data())},
                                  as_texts(batch.columns[i], batch.rows, *columns_[i])};
      const column_batch pairs{batch.rows, keys, std::size(keys)};
      tables_[i].find(pairs, ids_.data(), misses_);
      if (!misses_.empty()) out_.add_rows(pairs, misses_, states_.data());
      out_.send_rows();
      tables_[i].review(batch.rows, misses_.size(), out_);
    }
  }

  std::uint64_t finish() override {
    for (cpu::partial_groups& table : tables_) table.flush(out_);
    out_.flush();
    return 0;
  }

 private:
  column_view as_texts(const column_view& stored, std::size_t rows,
                       const described_column& column) {
    if (is_text(stored.stored) || stored.stored == storage::nulls) return stored;
    column_view values = looked_up_.look_up(stored, rows);
    if (values.stored == storage::nulls) return values;
    if (column.has_ordinals()) {
      values.values = reinterpret_cast<const char*>(read_ordinals(values, rows, ordinals_.data()));
      values.width = sizeof ordinals_[0];
    }
    values.stored = storage::fixed_text;
    return values;
  }

  std::span<const described_column* const> columns_;
  cpu::entry_output out_;
  std::deque<cpu::partial_groups> tables_;
  column_caster looked_up_;
  std::array<std::int64_t, column_batch::most_rows> numbers_;
  std::array<std::int64_t, column_batch::most_rows> ordinals_;
  std::array<std::uint32_t, column_batch::most_rows> ids_;
  std::vector<std::uint32_t> misses_;
  std::array<word*, column_batch::most_rows> states_;
};

class description final : private sink_maker {
 public:
  description(input_plan plan, const describe_options& options, const run_scope& scope)
      : scope_(scope) {
    column_source* const typed = plan.typed();
    std::vector<column_request> requests;
    for (const std::size_t position : plan.selected) {
      const described_column& added = columns_.emplace_back(
          typed != nullptr ? described_column{typed->field_at(position), false, typed->zones(), {}}
                           : described_column{{plan.all_columns[position], column_type("u")},
                                              true,
                                              {},
                                              options.table.symbol});
      if (added.described.values.stored == storage::other) continue;
      counted_.push_back(&added);
      requests.push_back({position, typed != nullptr ? column_form::stored : column_form::number});
    }
    if (!plan.selected.empty()) plan.request(std::move(requests));
    query_ = std::make_shared<const group_query>(
        std::move(plan), group_options{.table = options.table, .date_format = options.date_format});
    merging_ = merging_job(query_->layout());
  }

  report make() && {
    const std::vector<std::string> parts = summarise(count_cells());
    finished_groups rows;
    rows.clear(summary_columns().size());
    for (std::size_t counted = 0; const described_column& column : columns_) {
      column_summary summary(column, query_->rules());
      if (column.described.values.stored != storage::other)
        for (std::size_t part = counted++; part < parts.size(); part += counted_.size())
          summary.merge(parts[part]);
      if (std::string warning = summary.finish(rows); !warning.empty())
        scope_.stats().warnings.push_back(std::move(warning));
    }
    return report(std::make_shared<const report_body>(
        report_body{scope_,
                    scope_.conclude(),
                    query_,
                    {listed_rows(rows, *query_, summary_columns()), summary_columns()}}));
  }

 private:
  cpu::sink& add_core() override {
    return cores_.emplace_back(*query_, counted_, groups_->add_entrance(), scope_.budget());
  }
  gpu::sink& add_gpu() override { throw std::logic_error("describe is for the cores"); }
  std::string why_only_cores() const override { return "describe runs on the cores"; }

  /// With one entry for each key, on one of the ranks.
  group_set count_cells() {
    map_input({.plan = &query_->input()}, scope_, [this](split_source& records) {
      cores_.clear();
      groups_.emplace(merging_, scope_);
      return map_all(false, records, *this, "map", scope_.state());
    });
    group_set groups;
    scope_.work_apart([&](const auto& /*is_stopped*/) { groups = groups_->finish(false); });
    const bool has_repeats = !scope_.is_alone() || !groups_->each_key_is_once();
    const std::size_t longest = groups_->longest_entry();
    cores_.clear();
    groups_.reset();
    scope_.make_room_for_entry(longest);
    return has_repeats ? merge_repeats(std::move(groups), merging_, scope_) : groups;
  }

  /// The packed summaries of all threads and ranks, each with one for every counted column.
  std::vector<std::string> summarise(const group_set& groups) const {
    std::deque<column_summary> summaries;
    for (std::size_t i = 0; i < scope_.threads().size() * counted_.size(); ++i)
      summaries.emplace_back(*counted_[i % counted_.size()], query_->rules());
    visit_entries(groups, scope_, [&](std::size_t worker_index) {
      return [&, first = worker_index * counted_.size(),
              padded = byte_buffer()](const word* entry) mutable {
        key_reader reader{groups.format.key(entry).data()};
        const word number = read_integer(reader.take_integer().data());
        column_summary& summary = summaries[first + number / decimal_rules];
        const word count = *entry_format::value(entry);
        if (reader.is_null(true)) {
          summary.add_missing(count);
          return true;
        }
        // The reader of numbers looks past the end of a cell.
        padded.clear();
        padded.append(reader.take_text());
        std::fill_n(padded.room_for(sizeof(byte_vector)), sizeof(byte_vector), '\0');
        summary.add(padded.view(), static_cast<decimal_rule>(number % decimal_rules), count);
        return true;
      };
    });
    std::vector<std::string> own(summaries.size());
    std::ranges::transform(summaries, own.begin(), &column_summary::packed_form);
    return gather_lists(scope_.ranks(), own);
  }

  const run_scope& scope_;
  std::deque<described_column> columns_;
  std::vector<const described_column*> counted_;
  std::shared_ptr<const group_query> query_;
  erased_job merging_{};
  std::optional<partitioned_groups> groups_;
  std::deque<cell_counter> cores_;
};

}  // namespace

report describe(std::vector<source> sources, const describe_options& options, const context& ctx) {
  const run_scope scope(ctx);
  return scope.together([&] {
    check_ranks_agree(scope.ranks(), options.date_format, "options");
    const table_hints hints{.columns = std::vector<asked_column>(),
                            .temp_dir = ctx.options().temp_dir,
                            .takes_nested = true};
    const table_input rows =
        rows_of_all(list_files(std::move(sources)), options.table, hints, scope);
    std::optional<description> made;
    fail_together(scope.ranks(),
                  [&] { made.emplace(jsonl::with_all_fields(plan_of(rows)), options, scope); });
    return std::move(*made).make();
  });
}

}  // namespace twinfold
