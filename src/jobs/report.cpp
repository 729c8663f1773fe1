#include "twinfold/jobs/report.hpp"

#include <algorithm>
#include <utility>

#include "core/clock.hpp"
#include "core/context_state.hpp"
#include "io/source_log.hpp"
#include "jobs/report_body.hpp"

namespace twinfold {

using namespace detail;

namespace {

void write_table(const report_body& body, format chosen, const table_writer::sink& sink,
                 statistics& stats) {
  const stopwatch writing;
  phase_statistics written{.phase = "write"};
  table_writer writer(chosen, body.columns, [&](std::string_view text) {
    sink(text);
    written.bytes += text.size();
  });

  context_state& ctx = context_state::of(body.ctx);
  std::vector<row_buffer> buffers;
  while (buffers.size() < std::min(body.parts.count, ctx.threads().window()))
    buffers.emplace_back(writer);
  std::vector<ordered_ranges::workspace> sorting(ctx.threads().size());

  ctx.threads().for_each_in_order(
      body.parts.count,
      [&](std::size_t part, std::size_t seat) {
        row_buffer& rows = buffers[part % buffers.size()];
        rows.clear();
        body.parts.format(part, sorting[seat], rows);
      },
      [&](std::size_t part) {
        const row_buffer& rows = buffers[part % buffers.size()];
        writer.write(rows);
        written.records += rows.size();
        ctx.report({"writing", part + 1, body.parts.count});
      });
  writer.finish();
  written.seconds = writing.seconds();
  stats.phases.push_back(written);
  // Checking all the input would slow every run, and only its keys can harm the result.
  if (!std::ranges::all_of(buffers, &row_buffer::is_utf8)) warn_of_encoding(stats, "the input");
}

}  // namespace

report::report(std::shared_ptr<const report_body> body)
    : body_(std::move(body)), stats_(body_->groups.stats) {}

std::vector<std::string> report::columns() const {
  std::vector<std::string> names;
  for (const output_column& column : body_->columns) names.push_back(column.name);
  return names;
}

void report::write(output destination) {
  write_table(
      *body_, destination.format(), [&](std::string_view text) { destination.write(text); },
      stats_);
  destination.commit();
}

std::string report::to_string(format chosen) {
  std::string table;
  write_table(
      *body_, chosen, [&](std::string_view text) { table += text; }, stats_);
  return table;
}

}  // namespace twinfold
