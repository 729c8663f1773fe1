// Groups pairs that are on disk or on several ranks. Each slab of the input is grouped in memory,
// and each key's values become entries, in *runs* that are numbered in input order. The ordering
// stage then brings the runs of a key together, in turn.
#pragma once
#include "engine/spill/entry_writer.hpp"
#include "engine/table.hpp"

namespace twinfold::detail {

class value_runs {
 public:
  value_runs(const erased_job& job, const run_scope& scope);

  /// Takes the groups of this rank's next slab. It uses no other rank.
  void add(const table_view& groups);
  /// This rank's stretch of the groups of all.
  table group() &&;

 private:
  const erased_job& job_;
  run_scope scope_;
  std::optional<entry_writers> writers_;
  std::uint64_t next_number_;
};

}  // namespace twinfold::detail
