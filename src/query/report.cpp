#include "twinfold/jobs/report.hpp"

#include <algorithm>
#include <utility>

#include "cluster/collectives.hpp"
#include "core/clock.hpp"
#include "core/text.hpp"
#include "formats/arrow/flat_columns.hpp"
#include "formats/arrow/streams.hpp"
#include "formats/bytes/destination.hpp"
#include "formats/csv/source_log.hpp"
#include "query/arrow_result.hpp"
#include "query/finish/write_parts.hpp"

namespace twinfold {

using namespace detail;

namespace {

/// Where each rank writes its own rows, `sink` gets those. Otherwise rank 0's gets all.
void write_table(const report_body& body, format chosen, bool is_by_rank,
                 const result_writer::sink& sink, statistics& stats) {
  const stopwatch writing;
  phase_statistics written{.phase = "write"};
  const run_scope& scope = body.scope;
  const group_query& query = *body.query;
  communicator& ranks = scope.ranks();
  const auto count_and_write = [&](std::string_view text) {
    if (ranks.rank() != 0 && !is_by_rank) return;
    sink(text);
    written.bytes += text.size();
  };
  const result_writer::settings settings{
      query.zones(),
      [&] { return arrow::result_columns(query.columns(), query.round(), {query.is_exact()}); },
      &scope.threads(), scope.threads().size() * scope.budget().scratch_per_thread()};
  chosen = gather_values(ranks, chosen)[0];
  std::unique_ptr<result_writer> writer;
  fail_together(ranks,
                [&] { writer = make_writer(chosen, query.columns(), settings, count_and_write); });

  written_rows rows;
  const auto write_all = [&] {
    if (is_by_rank)
      fail_together(ranks, [&] { rows = write_own_parts(body, *writer); });
    else
      rows = write_all_parts(body, *writer);
  };
  if (body.parts->facts().size() > 1) writer->measure(write_all);
  write_all();
  fail_together(ranks, [&] { writer->finish(); });
  written.records = rows.count;
  written.seconds = writing.seconds();
  scope.add_phases({written}, stats);
  // Checking all the input would slow every run, and only its keys can harm the result.
  if (is_true_of_any(ranks, !rows.notes.is_utf8)) warn_of_encoding(stats, "the input");
  const std::set<std::string>& own = rows.notes.rounded_columns;
  const std::vector<std::string> rounded = gather_lists(ranks, {own.begin(), own.end()});
  for (const std::string& name : std::set(rounded.begin(), rounded.end()))
    warn_of_rounding(stats, name);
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
  const run_scope& scope = body_->scope;
  detail::destination& own = destination_of(destination);
  scope.together([&] {
    communicator& ranks = scope.ranks();
    const bool is_by_rank = !is_true_of_any(ranks, !own.is_folder()) && ranks.size() > 1 &&
                            std::ranges::is_sorted(body_->parts->facts(), {}, &range_facts::owner);
    own.use(scope.threads());
    if (is_by_rank) fail_together(ranks, [&] { own.choose_part(ranks.rank(), ranks.size()); });
    write_table(
        *body_, own.format(), is_by_rank, [&](std::string_view text) { own.write(text); }, stats_);
    // No rank replaces an earlier part until all have theirs.
    for (const auto step : {&detail::destination::finish, &detail::destination::commit})
      fail_together(ranks, [&] {
        if (ranks.rank() == 0 || is_by_rank) (own.*step)();
      });
  });
  if (!own.warning().empty()) stats_.warnings.push_back(own.warning());
}

std::string report::to_string(format chosen) {
  std::string table;
  body_->scope.together([&] {
    write_table(
        *body_, chosen, false, [&](std::string_view text) { table += text; }, stats_);
  });
  return table;
}

const arrow_result& report::as_arrow() {
  if (!body_->scope.is_alone())
    throw usage_error("the rows of a report lie on several ranks", "Write it instead.");
  if (!arrow_)
    arrow_ = std::make_shared<const arrow_result>(
        detail::to_arrow(*body_, {body_->query->is_exact()}, stats_));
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
