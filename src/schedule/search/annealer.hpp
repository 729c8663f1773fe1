#pragma once
#include <array>
#include <cstdint>
#include <vector>

#include "schedule/model/lanes.hpp"
#include "schedule/search/random.hpp"
#include "schedule/search/rank_queue.hpp"

namespace twinfold::detail {

/// Both are times.
struct heat {
  /// A swap's chance halves for each time that it adds this to the longest path through the pair.
  double temperature = 0;
  /// Paths within this much of the longest count too.
  double smoothing = 0;
};

/// Improves a plan by swapping neighbours in a rank's order. Every state is a valid plan.
class annealer {
 public:
  annealer(const search_space& space, const lane_orders& start, random_numbers& random);

  /// Offers each op one swap.
  void sweep(const heat& level);

  double value() const { return value_; }
  lane_orders orders() const;

 private:
  struct node {
    /// The links that join it to the ops before and after it on its microbatch's path.
    std::array<std::uint32_t, 2> links;
    std::uint32_t activation;  ///< The same for the F, B and W of one stage and microbatch.
    lane_id lane;
    double reach;  ///< The longest path from where the last sweep began, up to and with this op.
  };

  /// Where a sweep is on a rank.
  struct cursor {
    node* next;
    double reach;
    double exact_reach;
    double room;  ///< The free memory.
    double lag;   ///< Holds the rank back in the queue.
  };

  template <bool Forwards>
  class pass;

  const search_space& space_;
  std::size_t row_length_;
  std::vector<node> nodes_;  // A row for each rank, with a stop at both ends.
  // The longest path to each link from the start, and from the end; `never` where it is out of
  // date.
  std::array<std::vector<double>, 2> link_reach_;
  std::vector<double> exact_link_reach_;
  std::vector<cursor> cursors_;
  rank_queue queue_;
  random_numbers& random_;
  bool goes_forwards_ = false;
  double value_ = never;
};

}  // namespace twinfold::detail
