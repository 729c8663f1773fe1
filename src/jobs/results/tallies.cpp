// A range ends between groups where it can. A larger group is cut, so that all threads share it.
// Its sums and its distinct values add up over the pieces. Its quantiles need the pieces' counts
// first, and then one more look at the ranges that hold their ranks.
#include "jobs/results/tallies.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "cluster/collectives.hpp"
#include "jobs/results/group_builder.hpp"
#include "mapreduce/order/ordered_ranges.hpp"
#include "mapreduce/order/sort_key.hpp"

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
  std::size_t range;
  std::size_t first_entry;
  word total;
};

/// Each after its prefix.
using cut_runs = std::vector<std::pair<std::string, cut_run>>;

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
        cut_runs_(scope.threads().size()) {}

  group_set reduce() {
    scope_.share(ranges_.own().size(), [this](std::size_t seat) {
      return [this, seat, space = ordered_ranges::workspace(),
              out = group_builder(job_, plan_, writers_[seat])](std::size_t task) mutable {
        const std::size_t range = ranges_.own()[task];
        reduce_range(range, ranges_.sorted(range, space), out, cut_runs_[seat]);
      };
    });
    add_cut_quantiles();
    return writers_.join(plan_.format);
  }

 private:
  void combine_row(word* into, const word* entry) const {
    const std::size_t count = format_.entries.value_words;
    job_.combine({into, count}, {entry_format::value(entry), count});
  }

  void reduce_range(std::size_t range, group_entries sorted, group_builder& out,
                    cut_runs& cut) const {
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
        cut.emplace_back(run.prefix(), cut_run{range, first, total});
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

  /// The pieces of one run in order, and for each rank that its quantiles need, the number of that
  /// among all that are wanted.
  struct joined_run {
    std::vector<cut_run> pieces;
    word total = 0;
    std::map<word, std::size_t> wanted = {};
  };

  /// A value of some rank within a piece.
  struct request {
    cut_run piece;
    word rank;
  };

  const tally_outputs& column_of(std::string_view prefix) const {
    prefix.remove_prefix(size_of_cells(prefix, format_.key_columns));
    return plan_.columns[take_size(prefix)];
  }

  std::map<std::string, joined_run> join_cut_runs() const {
    cut_runs own;
    for (const cut_runs& some : cut_runs_) own.insert(own.end(), some.begin(), some.end());
    std::map<std::string, joined_run> runs;
    for (const cut_runs& theirs : gather_values(scope_.ranks(), own)) {
      for (const auto& [prefix, piece] : theirs) {
        runs[prefix].pieces.push_back(piece);
        runs[prefix].total += piece.total;
      }
    }
    for (auto& [prefix, run] : runs) std::ranges::sort(run.pieces, {}, &cut_run::range);
    return runs;
  }

  std::vector<request> list_wanted(std::map<std::string, joined_run>& runs) const {
    std::vector<request> requests;
    for (auto& [prefix, run] : runs) {
      for (const auto& each : column_of(prefix).quantiles) {
        const quantile::neighbours around = each.asked.among(run.total);
        run.wanted.try_emplace(around.below);
        run.wanted.try_emplace(around.above);
      }
      auto piece = run.pieces.begin();
      word before = 0;
      for (auto& [rank, number] : run.wanted) {
        while (rank >= before + piece->total) before += (piece++)->total;
        number = requests.size();
        requests.push_back({*piece, rank - before});
      }
    }
    return requests;
  }

  std::vector<std::string> find_values(const std::vector<request>& requests) const {
    std::map<std::size_t, std::vector<std::size_t>> by_range;
    const auto owner_of = [&](std::size_t number) {
      return ranges_.facts()[requests[number].piece.range].owner;
    };
    for (std::size_t number = 0; number < requests.size(); ++number)
      if (owner_of(number) == scope_.ranks().rank())
        by_range[requests[number].piece.range].push_back(number);
    const std::vector tasks(by_range.begin(), by_range.end());

    std::vector<std::string> values(requests.size());
    scope_.share(tasks.size(), [&](std::size_t /*seat*/) {
      return [&, space = ordered_ranges::workspace()](std::size_t task) mutable {
        const group_entries sorted = ranges_.sorted(tasks[task].first, space);
        for (const std::size_t number : tasks[task].second) {
          const auto [piece, rank] = requests[number];
          values[number] = tally_run::at_front(sorted.subspan(piece.first_entry), format_)
                               .value_at(rank, piece.total);
        }
      };
    });
    const auto of_all = gather_values(scope_.ranks(), values);
    for (std::size_t number = 0; number < values.size(); ++number)
      values[number] = of_all[owner_of(number)][number];
    return values;
  }

  void add_cut_quantiles() {
    std::map<std::string, joined_run> runs = join_cut_runs();
    const std::vector<std::string> values = find_values(list_wanted(runs));
    fail_together(scope_.ranks(), [&] {
      if (scope_.ranks().rank() != 0) return;
      group_builder out(job_, plan_, writers_[0]);
      for (const auto& [prefix, run] : runs) {
        out.start({prefix, format_.key_columns + std::size_t{1}});
        out.add_quantiles(column_of(prefix), run.total,
                          [&, &wanted = run.wanted](word rank) -> std::string_view {
                            return values[wanted.at(rank)];
                          });
      }
    });
  }

  const group_job& job_;
  const tally_plan& plan_;
  const run_scope& scope_;
  group_format format_;
  ordered_ranges ranges_;
  entry_writers writers_;
  std::vector<cut_runs> cut_runs_;  // By seat.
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
