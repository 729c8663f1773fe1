#pragma once
#include "trees/train/gpu/device_rows.cuh"

namespace twinfold::trees {

/// `rows` and `tree` belong to the backend, which keeps them up to date.
std::unique_ptr<histograms> make_gpu_histograms(cudaStream_t stream, const device_rows& rows,
                                                const tree_setup& tree, const backend_setup& setup);

}  // namespace twinfold::trees
