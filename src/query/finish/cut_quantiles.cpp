#include "query/finish/cut_quantiles.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "cluster/collectives.hpp"
#include "engine/sort/sort_key.hpp"
#include "query/finish/group_builder.hpp"

namespace twinfold::detail {
namespace {

word place_of(run_piece piece) { return 2 * piece.range + (piece.first_entry != 0 ? 1 : 0); }

/// A run's pieces are neighbours, so it has all from one place to another.
struct run_span {
  word first;
  word last;
  word column;

  static run_span of(const word* prefix) {
    return load_object<run_span>(entry_format::value(prefix));
  }
};

constexpr entry_format prefix_format{words_of<run_span>};

/// For each rank that a run's quantiles need, the number of its request.
struct joined_run {
  word total = 0;
  std::map<word, std::size_t> wanted = {};
};

/// A value of some rank within a piece.
struct request {
  run_piece piece;
  word rank;
};

/// The items of all workers of all ranks, in an order that all agree on.
template <class Item>
std::vector<Item> gather_sorted(const std::vector<std::vector<Item>>& by_worker, auto key_of,
                                const run_scope& scope) {
  std::vector<Item> all;
  for (const auto& of_rank : gather_values(scope.ranks(), by_worker))
    for (const auto& some : of_rank) all.insert(all.end(), some.begin(), some.end());
  std::ranges::sort(all, {}, key_of);
  return all;
}

void visit_own(const ordered_ranges& ranges, const run_scope& scope, auto&& make_visitor) {
  scope.share(ranges.own().size(), [&](std::size_t worker_index) {
    return [&, visit = make_visitor(worker_index),
            space = ordered_ranges::workspace()](std::size_t task) mutable {
      for (const word* entry : ranges.sorted(ranges.own()[task], space)) visit(entry);
    };
  });
}

joined_run join_run(std::span<const run_piece> pieces, const tally_outputs& column,
                    std::vector<request>& requests) {
  joined_run run;
  for (const run_piece piece : pieces) run.total += piece.total;
  for (const auto& each : column.quantiles) {
    const quantile::neighbours around = each.asked.among(run.total);
    run.wanted.try_emplace(around.below);
    run.wanted.try_emplace(around.above);
  }
  auto piece = pieces.begin();
  word before = 0;
  for (auto& [rank, number] : run.wanted) {
    while (rank >= before + piece->total) before += (piece++)->total;
    number = requests.size();
    requests.push_back({*piece, rank - before});
  }
  return run;
}

std::vector<std::string> find_values(const std::vector<request>& requests,
                                     const ordered_ranges& tallies, group_format format,
                                     const run_scope& scope) {
  std::map<std::size_t, std::vector<std::size_t>> by_range;
  const auto owner_of = [&](std::size_t number) {
    return tallies.facts()[requests[number].piece.range].owner;
  };
  for (std::size_t number = 0; number < requests.size(); ++number)
    if (owner_of(number) == scope.ranks().rank())
      by_range[requests[number].piece.range].push_back(number);
  const std::vector tasks(by_range.begin(), by_range.end());

  std::vector<std::string> values(requests.size());
  scope.share(tasks.size(), [&](std::size_t /*worker_index*/) {
    return [&, space = ordered_ranges::workspace()](std::size_t task) mutable {
      const group_entries sorted = tallies.sorted(tasks[task].first, space);
      for (const std::size_t number : tasks[task].second) {
        const auto [piece, rank] = requests[number];
        values[number] = tally_run::at_front(sorted.subspan(piece.first_entry), format)
                             .value_at(rank, piece.total);
      }
    };
  });
  const auto of_all = gather_values(scope.ranks(), values);
  for (std::size_t number = 0; number < values.size(); ++number)
    values[number] = of_all[owner_of(number)][number];
  return values;
}

}  // namespace

cut_quantiles::cut_quantiles(const ordered_ranges& tallies, group_format format,
                             const tally_plan& plan, const run_scope& scope)
    : tallies_(tallies),
      format_(format),
      plan_(plan),
      scope_(scope),
      pieces_(scope.threads().size()),
      prefixes_(scope) {}

void cut_quantiles::add(const tally_run& run, run_piece piece, std::size_t worker_index) {
  pieces_[worker_index].push_back(piece);
  store_object(prefixes_[worker_index].add(prefix_format, run.prefix()),
               run_span{place_of(piece), place_of(piece), run.column});
  prefixes_[worker_index].may_spill();
}

ordered_ranges cut_quantiles::join_prefixes() const {
  group_set prefixes = prefixes_.join(prefix_format);
  prefixes.combine_repeat = [](entry_match match) {
    const run_span one = run_span::of(match.into);
    const run_span other = run_span::of(match.from);
    store_object(
        entry_format::value(match.into),
        run_span{std::min(one.first, other.first), std::max(one.last, other.last), one.column});
  };
  const auto write_key = [](const word* entry, byte_buffer& key) {
    append_sortable(key, prefix_format.key(entry));
  };
  return {std::move(prefixes), {write_key}, scope_};
}

void cut_quantiles::write(const group_job& job, const entry_writers& out) const {
  const std::vector<run_piece> pieces = gather_sorted(pieces_, place_of, scope_);
  if (pieces.empty()) return;
  const ordered_ranges prefixes = join_prefixes();
  std::vector<std::vector<run_span>> spans(scope_.threads().size());
  visit_own(prefixes, scope_, [&](std::size_t worker_index) {
    return
        [&own = spans[worker_index]](const word* prefix) { own.push_back(run_span::of(prefix)); };
  });

  std::map<word, joined_run> runs;  // By first place.
  std::vector<request> requests;
  for (const run_span span : gather_sorted(spans, &run_span::first, scope_))
    runs[span.first] = join_run({std::ranges::lower_bound(pieces, span.first, {}, place_of),
                                 std::ranges::upper_bound(pieces, span.last, {}, place_of)},
                                plan_.columns[span.column], requests);
  const std::vector<std::string> values = find_values(requests, tallies_, format_, scope_);

  visit_own(prefixes, scope_, [&](std::size_t worker_index) {
    return [&, group = group_builder(job, plan_, out[worker_index])](const word* prefix) mutable {
      const run_span span = run_span::of(prefix);
      const joined_run& run = runs.at(span.first);
      group.start({prefix_format.key(prefix), format_.key_columns + std::size_t{1}});
      group.add_quantiles(plan_.columns[span.column], run.total,
                          [&](word rank) { return std::string_view(values[run.wanted.at(rank)]); });
    };
  });
}

}  // namespace twinfold::detail
