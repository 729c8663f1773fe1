#include "twinfold/jobs/count.hpp"

#include <utility>

#include "cluster/collectives.hpp"
#include "core/clock.hpp"
#include "core/digits.hpp"
#include "engine/aggregate/combining.hpp"
#include "engine/sort/sort_key.hpp"
#include "engine/spill/entry_writer.hpp"
#include "query/bind/row_order.hpp"
#include "query/bind/unicode_facts.hpp"
#include "query/map/count_job.hpp"
#include "query/report_body.hpp"
#include "query/shortlist.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold {

using namespace detail;

namespace {

struct tally {
  std::uint64_t count;
  std::string_view text;

  tally(const word* entry, entry_format format)
      : count(*entry_format::value(entry)), text(format.key(entry)) {}
};

void add_row(const tally& row, row_buffer& out) {
  out.add_text(row.text);
  out.print_number([&](char* digits) { return print_integer(row.count, digits); });
  out.end_row();
}

constexpr std::size_t count_column = 1;

void write_usual_key(const tally& row, byte_buffer& key) {
  // Most counts are small, and one byte for them leaves the sort more of the text to go on.
  key.push_back(static_cast<char>(255 - std::min(row.count, std::uint64_t{255})));
  if (row.count >= 255) append_sortable(key, ~row.count);
  append_sortable(key, row.text);
}

sort_key_writer order_of(std::vector<sort_column> columns, entry_format format) {
  if (columns.empty())
    return [format](const word* entry, byte_buffer& key) { write_usual_key({entry, format}, key); };
  return [format, columns = std::move(columns)](const word* entry, byte_buffer& key) {
    const tally row(entry, format);
    for (const sort_column sorted : columns) {
      append_sort_column(key, sorted, [&] {
        sorted.column == count_column ? append_sortable(key, row.count)
                                      : append_sortable(key, row.text);
        return true;
      });
    }
    append_sortable(key, row.text);
  };
}

group_set shortlisted(const group_set& groups, const sort_key_writer& write_key,
                      std::uint64_t limit, const run_scope& scope) {
  const entry_writers kept(scope);
  visit_entries(groups, scope, [&](std::size_t worker_index) {
    return [&, worker_index, best = shortlist(limit, scope.budget()),
            key = byte_buffer()](const word* entry) mutable {
      key.clear();
      write_key(entry, key);
      if (best.admits(key.view())) kept[worker_index].add_copy(entry, groups.format);
      return true;
    };
  });
  return kept.join(groups.format);
}

table_parts sorted_rows(group_set groups, const row_order& order, const run_scope& scope) {
  const entry_format format = groups.format;
  const sort_key_writer write_key = order_of(order.columns, format);
  if (order.limit && *order.limit <= shortlist::longest)
    groups = shortlisted(groups, write_key, *order.limit, scope);
  return rows_in_order(std::move(groups), {write_key}, order.limit, scope,
                       [format](auto sorted, row_buffer& out) {
                         for (const word* entry : sorted) add_row({entry, format}, out);
                       });
}

void check_options_agree(const count_options& options, communicator& ranks) {
  const auto& [words, top, text, ignore_case, strip_punctuation, sort, limit] = options;
  check_ranks_agree(ranks,
                    packed(words, top, text.encoding, ignore_case, strip_punctuation, sort, limit),
                    "options");
}

}  // namespace

report count(std::vector<source> sources, const count_options& options, const context& ctx) {
  const run_scope scope(ctx);
  check_options_agree(options, scope.ranks());
  if (options.strip_punctuation && !options.words)
    throw usage_error("--strip-punctuation works on words, not on lines", "Give --words too.");
  std::vector<output_column> columns = {{options.words ? "word" : "line"}, {"count", true}};
  const row_order order =
      resolve_order(options.sort, options.limit, options.top, count_column, columns);
  const input<bytes> records = options.words ? words(std::move(sources), options.text)
                                             : lines(std::move(sources), options.text);
  // The order is by count, so it would not bring the repeats of a key together.
  const auto run = [&](const auto& job) {
    return map_and_combine(job, records, repeated_keys::none, scope);
  };
  group_set groups =
      options.ignore_case || options.strip_punctuation
          ? run(tidy_count_job{{}, options.ignore_case, options.strip_punctuation, unicode_facts()})
          : run(count_job{});

  const stopwatch ordering;
  const std::size_t size = groups.size;
  table_parts parts = sorted_rows(std::move(groups), order, scope);
  scope.stats().phases.push_back({.phase = "order", .seconds = ordering.seconds(), .groups = size});
  return report(std::make_shared<const report_body>(
      report_body{scope, nullptr, scope.conclude(), std::move(columns), std::move(parts)}));
}

}  // namespace twinfold
