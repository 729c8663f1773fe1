#pragma once
#include <vector>

#include "schedule/model/pipeline.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {

/// Orders that cannot run. The cause names the op.
class order_error : public error {
 public:
  order_error(int rank, const std::string& cause, const std::string& remedy)
      : error(cause, remedy), rank_(rank) {}

  int rank() const { return rank_; }

 private:
  int rank_;
};

struct timed_orders : op_orders {
  std::vector<double> peaks = {};  ///< By rank, in the model's unit of memory.
  double makespan = 0;
  double span = 0;
  double bubble = 0;

  double value(plan_objective objective) const {
    return objective == plan_objective::span ? span : makespan;
  }
  double highest_peak() const;
};

/// Starts every op as early as it can, in time linear in their number.
///
/// Two ops that overlap start when both can, and their results leave when the pair ends. They are
/// given its time in turn, by their costs, so that a rank's ops still follow each other.
///
/// Each op must be on its stage's rank, with a microbatch in range. Throws order_error for one that
/// is missing, repeated, deadlocked, or out of the order that PyTorch needs.
timed_orders simulate(const pipeline& model, op_orders orders);

/// The most that `rank` holds along its order, in the model's unit of memory.
double peak_of(const pipeline& model, int rank, const std::vector<plan_op>& order);

}  // namespace twinfold::detail
