#pragma once
#include <span>
#include <vector>

#include "trees/data/sorted_column.hpp"
#include "trees/train/cpu/workers.hpp"

namespace twinfold::trees {

/// Sorts columns of keys where they lie.
class host_columns final : public sorted_columns {
 public:
  /// `owned` is kept, for columns that lie in it.
  host_columns(workers threads, std::vector<std::span<std::uint32_t>> columns,
               large_array<std::uint32_t> owned = {});

  std::vector<std::uint32_t> summarise(summary_layout layout) override;
  std::vector<std::int64_t> count_up_to(std::span<const probe> probes) override;

 private:
  sorted_column<std::uint32_t> column(std::size_t i) const {
    return {columns_[i].data(), columns_[i].size()};
  }

  workers threads_;
  std::vector<std::span<std::uint32_t>> columns_;
  large_array<std::uint32_t> owned_;
};

}  // namespace twinfold::trees
