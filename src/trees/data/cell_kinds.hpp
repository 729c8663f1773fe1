// Type inference for training: a column is text where more of its cells are words than numbers.
#pragma once
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "twinfold/cluster/communicator.hpp"
#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::trees {

class cell_kind_counts {
 public:
  explicit cell_kind_counts(std::size_t columns);

  /// For each column, `places` has where it is among the batch's numbers, which start at the cell
  /// `first_number`.
  void add(const detail::record_batch& batch, std::size_t first_number,
           std::span<const std::size_t> places);
  void add(const cell_kind_counts& more);
  void add_other_ranks(communicator& ranks);

  bool is_text(std::size_t column) const;

 private:
  std::vector<std::int64_t> counts_;
};

}  // namespace twinfold::trees
