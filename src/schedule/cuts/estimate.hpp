#pragma once
#include <vector>

#include "schedule/model/pipeline.hpp"

namespace twinfold::detail {

/// The cost of a partition that needs `excess` bytes too many. It is above any plan's time.
inline double cost_of_excess(double excess) { return 1e40 * (1 + excess); }

/// Estimates the best plan's time in a pass over the stages, where making a plan takes a pass over
/// the ops. It steers the search for a cut, and bounds nothing.
class time_estimator {
 public:
  /// `queueing` is the time that a microbatch is taken to wait, over the time that it is worked on.
  time_estimator(double limit, plan_objective objective, double queueing)
      : limit_(limit), objective_(objective), queueing_(queueing) {}

  double operator()(const pipeline& model);

 private:
  struct stage_times {
    double start;     // Of a lone microbatch's F.
    double backward;  // The start of its B.
    double end;       // Of that.
  };

  double rank_time(const pipeline& model, int rank, double capacity) const;

  double limit_;
  plan_objective objective_;
  double queueing_;
  std::vector<stage_times> times_;
  std::vector<double> rank_times_;
};

/// Mostly the highest of `values`, and partly a high power mean. A search that lowers it sees
/// progress on one rank while others are just as bad.
double soft_maximum(const std::vector<double>& values);

}  // namespace twinfold::detail
