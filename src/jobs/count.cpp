#include "twinfold/jobs/count.hpp"

#include <utility>

#include "core/clock.hpp"
#include "core/context_state.hpp"
#include "core/digits.hpp"
#include "jobs/best_of.hpp"
#include "jobs/map/count_job.hpp"
#include "jobs/query/row_order.hpp"
#include "jobs/query/unicode_facts.hpp"
#include "jobs/report_body.hpp"
#include "mapreduce/entries.hpp"
#include "mapreduce/sort_key.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold {

using namespace detail;

namespace {

struct tally {
  std::uint64_t count;
  std::string_view text;

  tally(const word* entry, entry_format format)
      : count(*entry_format::value(entry)), text(format.key(entry)) {}

  bool operator<(const tally& other) const {
    return count != other.count ? count > other.count : text < other.text;
  }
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

table_parts sorted_rows(const group_set& groups, const row_order& order, thread_pool& threads) {
  return first_rows(ordered_ranges(groups, order_of(order.columns, groups.format), threads),
                    order.limit, [format = groups.format](auto sorted, row_buffer& out) {
                      for (const word* entry : sorted) add_row({entry, format}, out);
                    });
}

table_parts top_rows(const group_set& groups, std::uint64_t limit, thread_pool& threads) {
  const auto shares = share_out(groups, threads);
  const auto search = [&](std::size_t share, first_items<tally>& found) {
    for (const auto block : shares[share])
      for_each_entry(block, groups.format, [&](const word* entry) {
        found.offer({entry, groups.format});
      });
  };
  return parts_of(best_of<tally>(limit, threads, shares.size(), search), add_row);
}

}  // namespace

report count(std::vector<source> sources, const count_options& options, const context& ctx) {
  if (options.strip_punctuation && !options.words)
    throw usage_error("--strip-punctuation works on words, not on lines", "Give --words too.");
  std::vector<output_column> columns = {{options.words ? "word" : "line"}, {"count", true}};
  const row_order order =
      resolve_order(options.sort, options.limit, options.top, count_column, columns);
  const input<bytes> records = options.words ? words(std::move(sources), options.text)
                                             : lines(std::move(sources), options.text);
  // The order is by count, so it would not bring the repeats of a key together.
  const auto run = [&](const auto& job) {
    return map_and_combine(job, records, repeated_keys::none, ctx);
  };
  group_set groups =
      options.ignore_case || options.strip_punctuation
          ? run(tidy_count_job{{}, options.ignore_case, options.strip_punctuation, unicode_facts()})
          : run(count_job{});

  const stopwatch ordering;
  thread_pool& threads = context_state::of(ctx).threads();
  table_parts parts = order.limit && options.sort.empty() ? top_rows(groups, *order.limit, threads)
                                                          : sorted_rows(groups, order, threads);
  groups.stats.phases.push_back(
      {.phase = "order", .seconds = ordering.seconds(), .groups = groups.size});
  return report(std::make_shared<const report_body>(
      report_body{ctx, nullptr, std::move(groups), std::move(columns), std::move(parts)}));
}

}  // namespace twinfold
