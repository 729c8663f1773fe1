#pragma once
#include <string>
#include <vector>

#include "trees/data/decoded_share.hpp"
#include "twinfold/trees/train.hpp"

namespace twinfold::trees {

/// One rank's share of a table's rows, as arrays, in no particular order.
class held_table {
 public:
  /// The features come first in `columns`. A text column that came without codes gets those of its
  /// feature among `known`, if any, and then those of its other texts' sorted order.
  held_table(std::vector<decoded_part> parts, std::span<const column_reading> columns,
             std::span<const feature> known, const workers& threads, communicator& ranks);

  examples rows() const;
  std::span<float> targets() const { return {targets_.data(), count_}; }

  /// Of such a text column: its texts by code, and the cells of all ranks that are not missing.
  const std::vector<std::string>& texts(std::size_t column) const { return texts_[column]; }
  std::int64_t present(std::size_t column) const { return present_[column]; }

 private:
  /// Returns how many cells of each column it has given a code.
  std::vector<std::int64_t> take(decoded_part& part, std::span<const column_reading> columns,
                                 std::span<const dictionary> codes, std::size_t row);

  std::size_t width_;
  std::size_t count_ = 0;
  large_array<float> features_;
  large_array<float> targets_;
  large_array<float> weights_;
  large_array<std::int64_t> queries_;
  large_array<float> base_margins_;
  std::vector<std::vector<std::string>> texts_;
  std::vector<std::int64_t> present_;
};

}  // namespace twinfold::trees
