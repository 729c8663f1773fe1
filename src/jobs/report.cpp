#include "twinfold/jobs/report.hpp"

#include <utility>

#include "core/clock.hpp"
#include "core/context_state.hpp"
#include "jobs/report_body.hpp"

namespace twinfold {

using namespace detail;

namespace {

phase_statistics write_table(const report_body& body, format chosen,
                             const table_writer::sink& sink) {
  const stopwatch writing;
  phase_statistics written{.phase = "write"};
  table_writer writer(chosen, body.columns, [&](std::string_view text) {
    sink(text);
    written.bytes += text.size();
  });

  struct alignas(64) part_buffers {
    explicit part_buffers(const table_writer& writer) : rows(writer) {}
    row_buffer rows;
    ordered_ranges::workspace sorting;
  };
  context_state& ctx = context_state::of(body.ctx);
  std::vector<part_buffers> buffers;
  while (buffers.size() < std::min(body.parts.count, ctx.threads().window()))
    buffers.emplace_back(writer);

  ctx.threads().for_each_in_order(
      body.parts.count,
      [&](std::size_t part) {
        part_buffers& own = buffers[part % buffers.size()];
        own.rows.clear();
        body.parts.format(part, own.sorting, own.rows);
      },
      [&](std::size_t part) {
        const row_buffer& rows = buffers[part % buffers.size()].rows;
        writer.write(rows);
        written.records += rows.size();
        ctx.report({"writing", part + 1, body.parts.count});
      });
  writer.finish();
  written.seconds = writing.seconds();
  return written;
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
  stats_.phases.push_back(write_table(*body_, destination.format(),
                                      [&](std::string_view text) { destination.write(text); }));
  destination.commit();
}

std::string report::to_string(format chosen) {
  std::string table;
  stats_.phases.push_back(
      write_table(*body_, chosen, [&](std::string_view text) { table += text; }));
  return table;
}

}  // namespace twinfold
