// Apart from the session's header, which nvcc would take seconds to read.
#pragma once
#include <cuda_runtime_api.h>

namespace twinfold::gpu {

/// Whether this build has code for the current device.
cudaError_t find_kernel_image();

}  // namespace twinfold::gpu
