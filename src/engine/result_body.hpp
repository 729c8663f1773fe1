#pragma once
#include <atomic>
#include <mutex>
#include <optional>

#include "engine/table.hpp"

namespace twinfold::detail {

/// A table on the device that made it. One on the GPU gets a copy on the host when that is needed.
class result_body {
 public:
  result_body(table made, device where, statistics stats, context ctx);

  std::size_t size() const { return made_.view.size; }
  const gpu::pair_extent& extent() const { return made_.extent; }
  const statistics& stats() const { return stats_; }

  bool is_on_disk() const { return made_.is_on_disk; }
  /// Null where it was made on the host.
  const table_view* on_gpu() const { return where_ == device::gpu ? &made_.view : nullptr; }
  const table_view& on_host() const;
  bool is_on_host() const { return where_ != device::gpu || has_copy_; }

 private:
  context ctx_;  // First, so that the GPU's memory is freed while its session lasts.
  table made_;
  device where_;
  statistics stats_;

  mutable std::mutex copy_mutex_;
  mutable std::atomic<bool> has_copy_ = false;
  mutable table copy_;
};

}  // namespace twinfold::detail
