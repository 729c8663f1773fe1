// A range ends between groups where it can. A larger group is cut, so that all threads share it.
// Its sums and its distinct values add up over the pieces. Its quantiles need the pieces' counts
// first, and then one more look at the ranges that hold their ranks.
#include "jobs/results/tallies.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "jobs/results/group_builder.hpp"
#include "mapreduce/ordered_ranges.hpp"
#include "mapreduce/sort_key.hpp"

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

/// A run that may go on in another range.
struct cut_run {
  std::string prefix;
  std::size_t range;
  std::size_t first_entry;
  word total;
};

class tally_reducer {
 public:
  tally_reducer(const group_set& tallies, const group_job& job, const tally_plan& plan,
                thread_pool& threads)
      : job_(job),
        plan_(plan),
        threads_(threads),
        format_{tallies.format, job.key_columns},
        ranges_(tallies, tally_order(format_), threads,
                {.prefix_of =
                     [&job](std::string_view key) { return size_of_cells(key, job.key_columns); },
                 .may_move_entries = true}),
        writers_(threads.size()),
        cut_runs_(ranges_.size()) {}

  group_set reduce() {
    share_tasks(ranges_.size(), threads_, [this](std::size_t seat) {
      return [this, space = ordered_ranges::workspace(),
              out = group_builder(job_, plan_, writers_[seat])](std::size_t range) mutable {
        reduce_range(range, ranges_.sorted(range, space), out);
      };
    });
    add_cut_quantiles();
    return entry_writer::join(std::move(writers_), plan_.format);
  }

 private:
  void combine_row(word* into, const word* entry) const {
    const std::size_t count = format_.entries.value_words;
    job_.combine({into, count}, {entry_format::value(entry), count});
  }

  void reduce_range(std::size_t range, group_entries sorted, group_builder& out) {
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
      if ((first == 0 && range != 0 && ranges_.may_cut_after(range - 1)) ||
          (at == sorted.size() && ranges_.may_cut_after(range)))
        cut_runs_[range].push_back({std::string(run.prefix()), range, first, total});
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

  /// The pieces of one run, and the values of the ranks that its quantiles need.
  struct joined_run {
    std::vector<const cut_run*> pieces;
    word total = 0;
    std::map<word, std::string> values = {};
  };

  const tally_outputs& column_of(std::string_view prefix) const {
    prefix.remove_prefix(size_of_cells(prefix, format_.key_columns));
    return plan_.columns[take_size(prefix)];
  }

  std::vector<joined_run> join_cut_runs() const {
    std::vector<joined_run> runs;
    for (const std::vector<cut_run>& of_range : cut_runs_) {
      for (const cut_run& piece : of_range) {
        if (runs.empty() || runs.back().pieces[0]->prefix != piece.prefix) runs.emplace_back();
        runs.back().pieces.push_back(&piece);
        runs.back().total += piece.total;
      }
    }
    return runs;
  }

  void find_values(std::vector<joined_run>& runs) const {
    struct request {
      const cut_run* piece;
      word rank;
      std::string* value;
    };
    std::vector<std::vector<request>> by_range(ranges_.size());
    for (joined_run& run : runs) {
      for (const auto& each : column_of(run.pieces[0]->prefix).quantiles) {
        const quantile::neighbours wanted = each.asked.among(run.total);
        run.values.try_emplace(wanted.below);
        run.values.try_emplace(wanted.above);
      }
      auto piece = run.pieces.begin();
      word before = 0;
      for (auto& [rank, value] : run.values) {
        while (rank >= before + (*piece)->total) before += (*piece++)->total;
        by_range[(*piece)->range].push_back({*piece, rank - before, &value});
      }
    }
    std::erase_if(by_range, [](const auto& requests) { return requests.empty(); });

    share_tasks(by_range.size(), threads_, [&](std::size_t /*seat*/) {
      return [&, space = ordered_ranges::workspace()](std::size_t task) mutable {
        const group_entries sorted = ranges_.sorted(by_range[task][0].piece->range, space);
        for (const auto [piece, rank, value] : by_range[task])
          *value = tally_run::at_front(sorted.subspan(piece->first_entry), format_)
                       .value_at(rank, piece->total);
      };
    });
  }

  void add_cut_quantiles() {
    std::vector<joined_run> runs = join_cut_runs();
    find_values(runs);
    group_builder out(job_, plan_, writers_[0]);
    for (const joined_run& run : runs) {
      const std::string& prefix = run.pieces[0]->prefix;
      out.start({prefix, format_.key_columns + std::size_t{1}});
      out.add_quantiles(column_of(prefix), run.total,
                        [&](word rank) -> std::string_view { return run.values.at(rank); });
    }
  }

  const group_job& job_;
  const tally_plan& plan_;
  thread_pool& threads_;
  group_format format_;
  ordered_ranges ranges_;
  std::vector<entry_writer> writers_;
  std::vector<std::vector<cut_run>> cut_runs_;  // By range.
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

group_set reduce_tallies(const group_set& tallies, const group_job& job, const tally_plan& plan,
                         thread_pool& threads) {
  group_set groups = tally_reducer(tallies, job, plan, threads).reduce();
  groups.stats = tallies.stats;
  // A group that was cut has an entry from each piece, and two columns may share a long number.
  groups.combine_repeat = [&job, &plan](entry_match match) {
    combine_reduced(job, plan, entry_format::value(match.into), entry_format::value(match.from));
  };
  return groups;
}

}  // namespace twinfold::detail
