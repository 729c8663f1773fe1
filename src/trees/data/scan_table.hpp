#pragma once
#include <cstdint>
#include <functional>

#include "twinfold/cluster/communicator.hpp"
#include "twinfold/core/context.hpp"
#include "twinfold/core/statistics.hpp"
#include "twinfold/io/detail/record_batch.hpp"
#include "twinfold/io/input.hpp"

namespace twinfold::trees {

/// These run in parallel. A worker index is below the context's threads, and has one chunk at a
/// time.
struct scan_steps {
  std::function<void(const detail::record_batch&, std::size_t worker_index)> add;
  /// Throws where `add` would, but keeps nothing.
  std::function<void(const detail::record_batch&)> try_out = [](const detail::record_batch&) {};
  /// After a chunk's rows. Chunks are numbered in order, and on a rank that is alone from 0.
  std::function<void(std::uint64_t chunk, std::size_t worker_index)> end_chunk =
      [](std::uint64_t /*chunk*/, std::size_t /*worker_index*/) {};
  std::size_t usual_chunk_size = std::size_t{256} << 10;
};

/// Gives `steps` this rank's rows of a table, and adds what the reading finds to `stats`. All ranks
/// throw the failure that comes first in the input.
void scan_table(const table_input& table, const context& ctx, communicator& ranks,
                const scan_steps& steps, statistics& stats);

}  // namespace twinfold::trees
