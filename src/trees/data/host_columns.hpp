#pragma once
#include <span>
#include <vector>

#include "trees/data/sorted_column.hpp"
#include "trees/train/cpu/workers.hpp"

namespace twinfold::trees {

/// Sorts columns of keys where they lie.
class host_columns final : public sorted_columns {
 public:
  struct column_keys {
    std::span<std::uint32_t> keys;
    const std::uint32_t* weights;  ///< One for each, or null.
  };

  /// `owned` is kept, for columns that lie in it.
  host_columns(workers threads, std::span<const column_keys> columns,
               large_array<std::uint32_t> owned = {});

  std::vector<std::uint32_t> summarise(summary_layout layout) override;
  std::vector<std::int64_t> count_up_to(std::span<const probe> probes) override;

 private:
  workers threads_;
  std::vector<sorted_column<std::uint32_t>> columns_;
  large_array<std::uint64_t> weights_before_;
  large_array<std::uint32_t> owned_;
};

}  // namespace twinfold::trees
