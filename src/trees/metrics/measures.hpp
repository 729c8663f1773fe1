// Each kind of metric over the rows of all ranks. No order of the rows can change a result.
#pragma once
#include <span>

#include "trees/metrics/metric.hpp"
#include "trees/ranking/query_groups.hpp"
#include "trees/train/cpu/workers.hpp"

namespace twinfold::trees {

/// On the host.
struct judged_rows {
  const examples& rows;
  matrix_view<const float> margins;
  objective goal;
  const train_options& options;
  const char* role;  ///< "training" or "validation".
  workers threads;
  communicator& ranks;

  double weight(std::size_t row) const { return rows.weights.empty() ? 1.0F : rows.weights[row]; }
};

/// NaN where some row has no finite value.
double mean_row_loss(const metric& wanted, const judged_rows& judged);

/// With several classes, each against the rest, weighted by its share. NaN for a single class.
double area_under_curve(const metric& wanted, const judged_rows& judged);

double mean_query_score(const metric& wanted, const judged_rows& judged,
                        const query_groups& groups);

}  // namespace twinfold::trees
