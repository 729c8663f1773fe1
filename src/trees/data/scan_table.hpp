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
  /// After a chunk's rows.
  std::function<void(std::uint64_t chunk, std::size_t worker_index)> end_chunk =
      [](std::uint64_t /*chunk*/, std::size_t /*worker_index*/) {};
  std::size_t usual_chunk_size = std::size_t{256} << 10;
};

/// Gives `steps` this rank's share of a table, cut as for `group`. It calls `start` first, and
/// again where the ranks' cuts prove wrong. All ranks throw the failure that comes first in the
/// input.
statistics scan_share(const table_input& table, const context& ctx, communicator& ranks,
                      const std::function<void()>& start, const scan_steps& steps);

/// All of a table, in chunks that are numbered from 0.
statistics scan_in_order(const table_input& table, const context& ctx, const scan_steps& steps);

/// The first chunk alone, as worker 0. A fault in it only ends the scan.
void scan_start(const table_input& table, const context& ctx, const scan_steps& steps);

}  // namespace twinfold::trees
