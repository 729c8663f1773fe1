// LambdaMART (Burges, 2010), with XGBoost's choice of pairs and its normalisations.
#pragma once
#include <memory>

#include "trees/ranking/lambda_plan.hpp"

namespace twinfold::trees {

class lambda_gradients {
 public:
  virtual ~lambda_gradients() = default;

  /// Both arrays are by row, and in the device's memory.
  virtual void find(std::span<const float> margins, unsigned round, gradient* found) = 0;
};

std::unique_ptr<lambda_gradients> make_cpu_lambdas(const executor& on, lambda_plan plan);
std::unique_ptr<lambda_gradients> make_gpu_lambdas(const executor& on, const lambda_plan& plan);

}  // namespace twinfold::trees
