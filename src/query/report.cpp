#include "twinfold/jobs/report.hpp"

#include <optional>
#include <utility>

#include "cluster/collectives.hpp"
#include "core/clock.hpp"
#include "core/text.hpp"
#include "formats/arrow/flat_columns.hpp"
#include "formats/arrow/streams.hpp"
#include "formats/csv/source_log.hpp"
#include "query/arrow_result.hpp"
#include "query/finish/write_parts.hpp"

namespace twinfold {

using namespace detail;

namespace {

void write_table(const report_body& body, format chosen, const table_writer::sink& sink,
                 statistics& stats) {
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
  fail_together(ranks, [&] { writer.emplace(chosen, body.query->columns(), count_and_write); });

  const auto write_all = [&] { return write_parts(body, *writer); };
  if (body.parts->facts().size() > 1) writer->measure(write_all);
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
  for (const output_column& column : body_->query->columns()) names.push_back(column.name);
  return names;
}

void report::write(output destination) {
  body_->scope.together([&] {
    write_table(
        *body_, destination.format(), [&](std::string_view text) { destination.write(text); },
        stats_);
    communicator& ranks = body_->scope.ranks();
    fail_together(ranks, [&] {
      if (ranks.rank() == 0) destination.commit();
    });
  });
}

std::string report::to_string(format chosen) {
  std::string table;
  body_->scope.together([&] {
    write_table(
        *body_, chosen, [&](std::string_view text) { table += text; }, stats_);
  });
  return table;
}

const arrow_result& report::as_arrow() {
  if (!body_->scope.is_alone())
    throw usage_error("the rows of a report lie on several ranks", "Write it instead.");
  if (!arrow_) arrow_ = std::make_shared<const arrow_result>(detail::to_arrow(*body_, {}, stats_));
  return *arrow_;
}

std::pair<std::shared_ptr<const void>, std::size_t> report::array_of(std::string_view column,
                                                                     char format) {
  const auto& [rows, place] = as_arrow();
  const auto found = std::ranges::find(rows.fields, column, &field::name);
  if (found == rows.fields.end())
    throw usage_error("the report has no column " + quote_for_message(column),
                      "Give one of its columns().");
  const arrow::flat_array flat =
      arrow::flatten(rows, static_cast<std::size_t>(found - rows.fields.begin()), place);
  if (flat.type.format[0] != format)
    throw usage_error(
        "column " + quote_for_message(column) + " has another type",
        "Ask for int64_t of a count, double of another aggregate, and a key's own type.");
  return {flat.values, flat.size};
}

void report::to_arrow(ArrowArrayStream* stream) {
  const auto rows =
      std::make_shared<const arrow::table>(arrow::copy_to_host(as_arrow().rows, nullptr));
  *reinterpret_cast<arrow::c_stream*>(stream) = arrow::export_stream(rows);
}

}  // namespace twinfold
