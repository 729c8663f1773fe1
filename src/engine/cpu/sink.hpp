#pragma once
#include <cstdint>

#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::cpu {

class column_sink;

/// Runs a job's `map` on one core, and holds what it emits. Both ways throw record_fault.
class sink {
 public:
  virtual ~sink() = default;

  /// The records from here on follow one another in the input, at this place in its order.
  virtual void start(std::uint64_t /*order*/) {}
  virtual void add(const detail::record_batch& records) = 0;
  /// Keeps nothing.
  virtual void try_out(const detail::record_batch& records) = 0;
  /// Null unless it can take column batches too.
  virtual column_sink* for_columns() { return nullptr; }

  /// Returns the number of pairs.
  virtual std::uint64_t finish() = 0;
};

}  // namespace twinfold::cpu
