// The quantiles of runs that go on from one range to the next. They need the counts of all pieces
// first, and then one more look at the ranges that hold their ranks.
#pragma once
#include <vector>

#include "engine/sort/ordered_ranges.hpp"
#include "engine/spill/entry_writer.hpp"
#include "query/finish/tallies.hpp"
#include "query/finish/tally_run.hpp"

namespace twinfold::detail {

/// What one range has of a run: its first entries, or its last.
struct run_piece {
  std::size_t range;
  std::size_t first_entry;
  word total;  ///< Of its occurrences.
};

class cut_quantiles {
 public:
  /// All must last.
  cut_quantiles(const ordered_ranges& tallies, group_format format, const tally_plan& plan,
                const run_scope& scope);

  /// `worker_index` is the calling thread's.
  void add(const tally_run& run, run_piece piece, std::size_t worker_index);

  /// Collective. Each run's quantiles are written by one rank.
  void write(const group_job& job, const entry_writers& out) const;

 private:
  ordered_ranges join_prefixes() const;

  const ordered_ranges& tallies_;
  group_format format_;
  const tally_plan& plan_;
  const run_scope& scope_;
  std::vector<std::vector<run_piece>> pieces_;  // By worker index.
  // A prefix is as long as its group's key, so they are entries, which may go to disk.
  entry_writers prefixes_;
};

}  // namespace twinfold::detail
