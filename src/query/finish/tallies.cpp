// A range ends between groups where it can. A larger group is cut, so that all threads share it.
// Its sums and its distinct values add up over the pieces, and `cut_quantiles` finds the rest.
#include "query/finish/tallies.hpp"

#include <utility>

#include "engine/sort/ordered_ranges.hpp"
#include "engine/sort/sort_key.hpp"
#include "query/finish/cut_quantiles.hpp"
#include "query/finish/group_builder.hpp"

namespace twinfold::detail {
namespace {

[[gnu::noinline]] void write_other_sort_key(const word* entry, group_format format,
                                            byte_buffer& key) {
  const buffer_appender append{key};
  key_cells cells = format.cells(entry);
  for (std::uint32_t i = 0; i < format.key_columns; ++i) {
    const bytes cell = cells.next();
    key_form::write_size(cell.size(), append);
    append(cell);
  }
  key_form::write_size(~std::uint32_t{0}, append);  // As no column's index.
  append_sortable(key, entry_format::tag(entry));
  if (key_form::has_extra_cell(entry_format::tag(entry))) append_sortable(key, cells.last());
}

/// A tally's key, with all its digits, is its own sort key. The group's other entries come after
/// its tallies.
sort_key_writer tally_order(group_format format) {
  return [format](const word* entry, byte_buffer& key) {
    if (!is_tally(entry)) [[unlikely]]
      return write_other_sort_key(entry, format, key);
    const bytes own = format.entries.key(entry);
    char* out = key.room_for(own.size());
    for (std::size_t at = 0; at < own.size(); at += sizeof(byte_vector)) {
      std::memcpy(out + at, own.data() + at, sizeof(byte_vector));
      asm("" : "+r"(at));  // Or the compiler turns the loop into a call.
    }
    out += own.size();
    if (const auto limb = limb_in_tag(entry, format.entries)) {
      std::memcpy(out, &*limb, sizeof(word));
      out += sizeof(word);
    }
    key.keep_to(out);
  };
}

class tally_reducer {
 public:
  tally_reducer(group_set tallies, const group_job& job, const tally_plan& plan,
                const run_scope& scope)
      : job_(job),
        plan_(plan),
        scope_(scope),
        format_{tallies.format, job.key_columns},
        ranges_(std::move(tallies),
                {.write_key = tally_order(format_),
                 .prefix_of =
                     [&job](std::string_view key) { return size_of_cells(key, job.key_columns); }},
                scope, {.may_move_entries = true}),
        writers_(scope),
        cut_(ranges_, format_, plan, scope) {}

  group_set reduce() {
    scope_.share(ranges_.own().size(), [this](std::size_t worker_index) {
      return [this, worker_index, space = ordered_ranges::workspace(),
              out = group_builder(job_, plan_, writers_[worker_index])](std::size_t task) mutable {
        const std::size_t range = ranges_.own()[task];
        reduce_range(range, ranges_.sorted(range, space), out, worker_index);
        writers_[worker_index].may_spill();
      };
    });
    cut_.write(job_, writers_);
    return writers_.join(plan_.format);
  }

 private:
  void combine_row(word* into, const word* entry) const {
    const std::size_t count = format_.entries.value_words;
    job_.combine({into, count}, {entry_format::value(entry), count});
  }

  void reduce_range(std::size_t range, group_entries sorted, group_builder& out,
                    std::size_t worker_index) {
    const std::vector<range_facts>& facts = ranges_.facts();
    for (std::size_t at = 0; at < sorted.size();) {
      const word* entry = sorted[at];
      if (at == 0 || !format_.same_group(sorted[at - 1], entry)) out.start(format_.cells(entry));
      if (const std::uint32_t tag = entry_format::tag(entry); !is_tally(entry)) {
        combine_row(key_form::has_extra_cell(tag) ? out.add_entry(tag, format_.cells(entry).last())
                                                  : out.lanes_at(tag),
                    entry);
        ++at;
        continue;
      }
      const tally_run run = tally_run::at_front(sorted.subspan(at), format_);
      const tally_outputs& column = plan_.columns[run.column];
      const word total = add_run(run, column, out);
      const std::size_t first = std::exchange(at, at + run.entries.size());
      if (column.quantiles.empty()) continue;
      if ((first == 0 && range != 0 && facts[range - 1].may_cut_after) ||
          (at == sorted.size() && facts[range].may_cut_after))
        cut_.add(run, {range, first, total}, worker_index);
      else
        out.add_quantiles(column, total, [&](word rank) { return run.value_at(rank, total); });
    }
  }

  /// Adds all but the quantiles, and returns the sum of the occurrences.
  word add_run(const tally_run& run, const tally_outputs& column, group_builder& out) const {
    word total = 0;
    for (const word* entry : run.entries) total += occurrences(entry);
    word* home = out.lanes_at(0);
    if (run.column == 0 && run.format.value_words == 1)
      *home += total;
    else if (run.column == 0)
      for (const word* entry : run.entries) combine_row(home, entry);

    if (!job_.extras.tallied[run.column].is_number)
      home[column.first_lane] += run.entries.size();
    else if (column.parts != 0)
      out.add_numbers(run, column);
    return total;
  }

  const group_job& job_;
  const tally_plan& plan_;
  const run_scope& scope_;
  group_format format_;
  ordered_ranges ranges_;
  entry_writers writers_;
  cut_quantiles cut_;
};

void combine_reduced(const group_job& job, const tally_plan& plan, word* into, const word* from) {
  job.combine({into, plan.format.value_words}, {from, plan.format.value_words});
  for (const tally_outputs& column : plan.columns) {
    word* total = into + column.first_lane;
    const word* more = from + column.first_lane;
    column_lanes::combine(total, more, column.parts);
    for (const auto& each : column.quantiles) each.lanes.combine(into, from);
  }
}

}  // namespace

group_set reduce_tallies(group_set tallies, const group_job& job, const tally_plan& plan,
                         const run_scope& scope) {
  group_set groups = tally_reducer(std::move(tallies), job, plan, scope).reduce();
  // A group that was cut has an entry from each piece, and two columns may share a long number.
  groups.combine_repeat = [&job, &plan](entry_match match) {
    combine_reduced(job, plan, entry_format::value(match.into), entry_format::value(match.from));
  };
  return groups;
}

}  // namespace twinfold::detail
