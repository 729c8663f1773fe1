#pragma once
#include <atomic>
#include <cstdint>
#include <functional>
#include <vector>

#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::detail {

/// Tells the reader which rows a job will pass over, so that it need not read their numbers, nor
/// learn a column's style from them. The reader may deliver such rows all the same.
struct row_screen {
  /// For each number column, whether `select` looks at it.
  std::vector<bool> needs_number;
  /// Lists the rows that the job may want, in order, and returns how many.
  std::function<std::size_t(const record_batch& rows, std::uint32_t* wanted)> select;
  /// The rows that were not delivered.
  mutable std::atomic<std::uint64_t> dropped = 0;
};

}  // namespace twinfold::detail
