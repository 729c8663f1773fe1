#include "twinfold/jobs/count.hpp"

#include <utility>

#include "core/clock.hpp"
#include "core/context_state.hpp"
#include "core/digits.hpp"
#include "jobs/best_of.hpp"
#include "jobs/count_job.hpp"
#include "jobs/report_body.hpp"
#include "mapreduce/entries.hpp"
#include "mapreduce/sort_key.hpp"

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

table_parts all_rows(const group_set& groups, thread_pool& threads) {
  const entry_format format = groups.format;
  ordered_ranges ranges(
      groups,
      [format](const word* entry, byte_buffer& key) {
        const tally row(entry, format);
        // Most counts are small, and one byte for them leaves the sort more of the text to go on.
        key.push_back(static_cast<char>(255 - std::min(row.count, std::uint64_t{255})));
        if (row.count >= 255) append_sortable(key, ~row.count);
        append_sortable(key, row.text);
      },
      threads);
  const std::size_t count = ranges.size();
  return {count,
          [ranges = std::move(ranges), format](std::size_t part, auto& space, row_buffer& out) {
            for (const word* entry : ranges.sorted(part, space)) add_row({entry, format}, out);
          }};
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
  const input<bytes> records = options.words ? words(std::move(sources), options.text)
                                             : lines(std::move(sources), options.text);
  // The order is by count, so it would not bring the repeats of a key together.
  group_set groups = map_and_combine(count_job{}, records, repeated_keys::none, ctx);

  const stopwatch ordering;
  thread_pool& threads = context_state::of(ctx).threads();
  table_parts parts =
      options.top ? top_rows(groups, *options.top, threads) : all_rows(groups, threads);
  groups.stats.phases.push_back(
      {.phase = "order", .seconds = ordering.seconds(), .groups = groups.size});
  return report(std::make_shared<const report_body>(
      report_body{ctx,
                  std::move(groups),
                  {{options.words ? "word" : "line"}, {"count", true}},
                  std::move(parts)}));
}

}  // namespace twinfold
