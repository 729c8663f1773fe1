#pragma once
#include <cstdint>
#include <functional>

#include "formats/csv/cpu/scanner.hpp"
#include "twinfold/cluster/communicator.hpp"
#include "twinfold/core/context.hpp"
#include "twinfold/core/statistics.hpp"
#include "twinfold/io/input.hpp"

namespace twinfold::trees {

struct chunk_task {
  const detail::chunk& part;
  cpu::scanner& scanner;
  std::size_t worker_index;  ///< Below the context's threads; it has one chunk at a time.
};

struct chunk_steps {
  /// In parallel.
  std::function<void(const chunk_task&)> work;
  /// After each chunk's work, in the input's order. Only for a process that is alone.
  std::function<void(std::size_t worker_index)> in_order = {};
  std::size_t usual_size = std::size_t{256} << 10;
};

/// Goes through a table, and adds what the reading finds to `stats`. The ranks all cut it into the
/// same chunks, and take those in turn. All throw the failure that comes first in the input.
void for_each_chunk(const table_input& table, const context& ctx, communicator& ranks,
                    const chunk_steps& steps, statistics& stats);

}  // namespace twinfold::trees
