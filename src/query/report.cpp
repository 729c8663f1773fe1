#include "twinfold/jobs/report.hpp"

#include <optional>
#include <utility>

#include "cluster/collectives.hpp"
#include "core/clock.hpp"
#include "formats/csv/source_log.hpp"
#include "query/write_parts.hpp"

namespace twinfold {

using namespace detail;

namespace {

void write_table(const report_body& body, format chosen, const table_writer::sink& sink,
                 statistics& stats, row_collector* collector = nullptr) {
  const stopwatch writing;
  phase_statistics written{.phase = "write"};
  const run_scope& scope = body.scope;
  communicator& ranks = scope.ranks();
  const auto count_and_write = [&](std::string_view text) {
    if (ranks.rank() != 0) return;
    sink(text);
    written.bytes += text.size();
  };
  chosen = gather_values(ranks, chosen)[0];
  std::optional<table_writer> writer;
  fail_together(ranks, [&] {
    collector != nullptr ? writer.emplace(body.columns, *collector)
                         : writer.emplace(chosen, body.columns, count_and_write);
  });

  const auto write_all = [&] { return write_parts(body.parts, *writer, scope); };
  if (body.parts.facts.size() > 1) writer->measure(write_all);
  const written_rows rows = write_all();
  fail_together(ranks, [&] { writer->finish(); });
  written.records = rows.count;
  written.seconds = writing.seconds();
  scope.add_phases({written}, stats);
  // Checking all the input would slow every run, and only its keys can harm the result.
  if (is_true_of_any(ranks, !rows.are_utf8)) warn_of_encoding(stats, "the input");
}

}  // namespace

report::report(std::shared_ptr<const report_body> body)
    : body_(std::move(body)), stats_(body_->stats) {}

std::vector<std::string> report::columns() const {
  std::vector<std::string> names;
  for (const output_column& column : body_->columns) names.push_back(column.name);
  return names;
}

void report::write(output destination) {
  write_table(
      *body_, destination.format(), [&](std::string_view text) { destination.write(text); },
      stats_);
  communicator& ranks = body_->scope.ranks();
  fail_together(ranks, [&] {
    if (ranks.rank() == 0) destination.commit();
  });
}

std::string report::to_string(format chosen) {
  std::string table;
  write_table(
      *body_, chosen, [&](std::string_view text) { table += text; }, stats_);
  return table;
}

void collect_rows(report& table, row_collector& into) {
  write_table(*table.body_, {}, {}, table.stats_, &into);
}

}  // namespace twinfold
