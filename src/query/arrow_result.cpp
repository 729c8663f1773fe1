#include "query/arrow_result.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/clock.hpp"
#include "core/text.hpp"
#include "formats/arrow/result_builder.hpp"

namespace twinfold::detail {
namespace {

converted_result convert_on_host(const report_body& body,
                                 const std::vector<arrow::result_column>& columns) {
  const std::vector<range_facts>& facts = body.result.parts->facts();
  thread_pool& threads = body.scope.threads();
  const cell_rules& rules = body.query->rules();
  std::vector<std::optional<arrow::batch_builder>> batches(facts.size());
  share_tasks(facts.size(), threads, [&](std::size_t /*worker_index*/) {
    return [&, read = body.result.parts->make_reader()](std::size_t part) {
      if (facts[part].owner != body.scope.ranks().rank()) return;
      arrow::batch_builder& builder =
          batches[part].emplace(columns, std::max(facts[part].size.entries, std::size_t{1}),
                                rules.format(), rules.markers());
      read(part, [&](const column_batch& rows) { builder.append(rows); });
    };
  });
  arrow::result_builder all(columns);
  for (std::optional<arrow::batch_builder>& each : batches)
    if (each) all.add(std::move(*each));
  return {all.rounded_columns(), std::move(all).finish()};
}

}  // namespace

void warn_of_rounding(statistics& stats, const std::string& column) {
  stats.warnings.push_back(
      fmt::format("float64 has rounded whole numbers of column {}. Give --exact or exact=True to "
                  "have all their digits.",
                  quote_for_message(column)));
}

arrow_result to_arrow(const report_body& body, const arrow::result_options& options,
                      statistics& stats) {
  const stopwatch converting;
  const group_query& query = *body.query;
  column_source* const frame = query.input().typed();
  if (frame != nullptr) frame->complete_categories();
  const std::vector<arrow::result_column> columns =
      arrow::result_columns(body.result.columns, query.round(), options);
  const std::optional<gpu::array_place> place = frame != nullptr ? frame->on_gpu() : std::nullopt;

  std::optional<converted_result> made =
      place ? body.result.parts->convert_on_gpu(columns) : std::nullopt;
  const device where = made ? device::gpu : device::cpu;
  if (!made) made = convert_on_host(body, columns);
  for (const std::string& name : made->rounded_columns) warn_of_rounding(stats, name);
  stats.phases.push_back({.phase = "write",
                          .device = where,
                          .seconds = converting.seconds(),
                          .records = made->rows.rows()});
  return {std::move(made->rows), place};
}

}  // namespace twinfold::detail
