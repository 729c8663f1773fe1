#include "twinfold/jobs/report.hpp"

#include <algorithm>
#include <utility>

#include "cluster/collectives.hpp"
#include "core/clock.hpp"
#include "core/text.hpp"
#include "formats/arrow/flat_columns.hpp"
#include "formats/arrow/streams.hpp"
#include "formats/bytes/destination.hpp"
#include "formats/chart_writer.hpp"
#include "formats/csv/source_log.hpp"
#include "formats/screen_writer.hpp"
#include "query/arrow_result.hpp"
#include "query/finish/write_parts.hpp"

namespace twinfold {

using namespace detail;

namespace {

using writer_maker = std::function<std::unique_ptr<result_writer>(result_writer::sink)>;

writer_maker in_format(const report_body& body, format chosen) {
  return [&body, chosen](result_writer::sink sink) {
    const run_scope& scope = body.scope;
    const group_query& query = *body.query;
    const auto types = [&] {
      return arrow::result_columns(body.result.columns, query.round(), {query.is_exact()});
    };
    return make_writer(chosen, body.result.columns,
                       {query.zones(), types, &scope.threads(),
                        scope.threads().size() * scope.budget().scratch_per_thread()},
                       std::move(sink));
  };
}

/// The columns of the first aggregate, of which a pivot has several.
std::vector<std::size_t> columns_to_plot(const report_body& body) {
  const result_shape& shape = body.query->shape();
  const std::vector<output_column>& columns = body.result.columns;
  std::vector<std::size_t> drawn;
  for (auto i = static_cast<std::size_t>(std::ranges::count_if(columns, &output_column::is_key));
       i < columns.size() && (drawn.empty() || shape.has_pivot); i += shape.outputs.size())
    drawn.push_back(i);
  if (shape.outputs.empty() || !columns[drawn[0]].is_number)
    throw usage_error("--plot draws the first aggregate, which is no number",
                      "Put a count, a sum or a mean first.");
  if (shape.has_subtotals)
    throw usage_error("--plot cannot go with --subtotals", "Leave one of them out.");
  return drawn;
}

writer_maker for_screen(const report_body& body, const destination& own, bool plots) {
  constexpr std::uint64_t most_asked_rows = 1000;
  const row_order& order = body.query->order();
  screen_options options{
      own.is_terminal() ? own.width() : std::nullopt,
      !own.is_terminal() || own.has_chosen_format() || body.query->shape().outputs.empty() ||
          (order.per == 0 && order.limit.value_or(most_asked_rows + 1) <= most_asked_rows),
      plots ? std::optional(columns_to_plot(body)[0]) : std::nullopt, body.result.total_rows};
  return [&body, options](result_writer::sink sink) {
    return make_screen_writer(body.result.columns, body.query->zones(), options, std::move(sink));
  };
}

writer_maker for_chart(const report_body& body) {
  const group_query& query = *body.query;
  chart_options options{columns_to_plot(body), query.shape().columns[query.keys().size()].name,
                        body.result.total_rows, std::string(query.rules().format())};
  for (std::size_t i = 0; i < query.keys().size(); ++i)
    (options.title += i == 0 ? " by " : ", ") += query.columns()[i].name;
  return [&body, options](result_writer::sink sink) {
    return make_chart_writer(body.result.columns, body.query->zones(), options, std::move(sink));
  };
}

/// Where each rank writes its own rows, `sink` gets those. Otherwise rank 0's gets all.
void write_table(const report_body& body, const writer_maker& make, bool is_by_rank,
                 const result_writer::sink& sink, statistics& stats) {
  const stopwatch writing;
  phase_statistics written{.phase = "write"};
  const run_scope& scope = body.scope;
  communicator& ranks = scope.ranks();
  const auto count_and_write = [&](std::string_view text) {
    if (ranks.rank() != 0 && !is_by_rank) return;
    sink(text);
    written.bytes += text.size();
  };
  std::unique_ptr<result_writer> writer;
  fail_together(ranks, [&] { writer = make(count_and_write); });

  written_rows rows;
  const auto write_all = [&] {
    if (is_by_rank)
      fail_together(ranks, [&] { rows = write_own_parts(body, *writer); });
    else
      rows = write_all_parts(body, *writer);
  };
  if (body.result.parts->facts().size() > 1) writer->measure(write_all);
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
  for (const output_column& column : body_->result.columns) names.push_back(column.name);
  return names;
}

void report::write(output destination) { write(destination, false); }
void report::plot(output destination) { write(destination, true); }

void report::write(output& destination, bool plots) {
  const run_scope& scope = body_->scope;
  detail::destination& own = destination_of(destination);
  scope.together([&] {
    communicator& ranks = scope.ranks();
    const bool is_by_rank =
        !is_true_of_any(ranks, !own.is_folder()) && ranks.size() > 1 &&
        std::ranges::is_sorted(body_->result.parts->facts(), {}, &range_facts::owner);
    own.use(scope.threads());
    if (is_by_rank) fail_together(ranks, [&] { own.choose_part(ranks.rank(), ranks.size()); });
    // All ranks encode their rows as rank 0 is to write them.
    const format chosen = gather_values(ranks, own.format())[0];
    const bool is_chart = gather_values(ranks, int{plots && own.extension() == ".svg"})[0] != 0;
    const bool is_for_screen =
        gather_values(ranks, int{plots || (own.is_terminal() && !own.has_chosen_format())})[0] != 0;
    if (plots) fail_together(ranks, [&] { check_can_plot(own); });
    write_table(
        *body_,
        is_chart        ? for_chart(*body_)
        : is_for_screen ? for_screen(*body_, own, plots)
                        : in_format(*body_, chosen),
        is_by_rank, [&](std::string_view text) { own.write(text); }, stats_);
    // No rank replaces an earlier part until all have theirs.
    for (const auto step : {&detail::destination::finish, &detail::destination::commit})
      fail_together(ranks, [&] {
        if (ranks.rank() == 0 || is_by_rank) (own.*step)();
      });
  });
  if (!own.warning().empty() && !plots) stats_.warnings.push_back(own.warning());
}

std::string report::to_string(format chosen) {
  std::string table;
  body_->scope.together([&] {
    write_table(
        *body_, in_format(*body_, gather_values(body_->scope.ranks(), chosen)[0]), false,
        [&](std::string_view text) { table += text; }, stats_);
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
