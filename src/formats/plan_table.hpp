// Finds out what format some files have, and what columns they have as one table.
#pragma once
#include <functional>

#include "core/threads.hpp"
#include "formats/input_plan.hpp"

namespace twinfold::detail {

/// What opening may use.
struct opening_means {
  std::size_t most_bytes = longest_record;  ///< For a row, a footer, or Parquet from a pipe.
  thread_pool* threads = nullptr;
  /// Another way to open the files that may be the first to have a header.
  std::function<open_source(const source&, const table_options&)> open = {};
};

/// Checks the limits on its sources.
shared_plan share(input_plan plan);

/// As `rows`.
table_input plan_rows(file_list list, const table_options& options, const table_hints& hints,
                      const opening_means& means = {});

/// As `lines` and `words`.
input<bytes> plan_text(std::vector<source> sources, record_kind kind, const text_options& options);

}  // namespace twinfold::detail
