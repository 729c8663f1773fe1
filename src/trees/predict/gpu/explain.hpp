#pragma once
#include "trees/predict/shap.hpp"
#include "twinfold/core/executor.hpp"

namespace twinfold::trees {

/// Writes all the results, the biases too. The rows, the results and the two arrays are on the GPU.
void explain_on_gpu(const shap_call& call, const float* biases, const float* base_margins,
                    CUstream_st* stream);

}  // namespace twinfold::trees
