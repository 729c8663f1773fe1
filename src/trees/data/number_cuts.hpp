// Cuts a column that has more values than bins. A *frequent* value, one that would fill a bin, gets
// one to itself, and the other bins share the other values equally. That makes them smaller, so
// more values may then be frequent.
#pragma once
#include <span>
#include <vector>

#include "trees/data/global_quantiles.hpp"

namespace twinfold::trees {

class number_cuts {
 public:
  /// `quantiles` has the column's keys at equal steps, finer than the bins, and must last.
  number_cuts(std::uint32_t column, std::int64_t present, std::uint32_t least_key,
              std::span<const std::int64_t> quantiles, std::size_t bins);

  /// Finds the frequent values of all these, a few rounds deep.
  static void refine(std::span<number_cuts> all, sorted_columns& columns, communicator& ranks);

  std::uint32_t column() const { return column_; }
  /// The least value of each bin.
  std::vector<float> edges() const;

 private:
  struct frequent_value {
    std::uint32_t key;
    std::int64_t below;  ///< How many values are less, and the next how many are no greater.
    std::int64_t up_to;
  };

  std::vector<std::uint32_t> repeated_cuts() const;
  bool add_frequent(std::vector<frequent_value> found);
  std::vector<float> edges_of_frequent() const;
  void add_searches(std::vector<quantile_search>& searches) const;

  std::uint32_t column_;
  std::int64_t present_;
  std::uint32_t least_key_;
  std::span<const std::int64_t> quantiles_;
  std::size_t bins_;
  std::vector<frequent_value> frequent_;  // Ascending, as are the cuts.
  std::vector<std::uint32_t> cuts_;       // The keys at equal steps among the other values.
};

}  // namespace twinfold::trees
