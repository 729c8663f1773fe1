#include "twinfold/core/devices.hpp"

#include <hwy/targets.h>

#include "core/gpu_support.hpp"
#include "core/process_limits.hpp"

namespace twinfold {

device_list find_devices() {
  // Highway lists the best target first, and calls AVX-512 "AVX3".
  std::string best = hwy::TargetName(hwy::SupportedAndGeneratedTargets().front());
  if (best.starts_with("AVX3")) best = "AVX-512";

  device_list devices;
  devices.cpu = {.threads = detail::usable_cores(), .vector_instructions = best};
  gpu::find_gpus(devices);
  return devices;
}

}  // namespace twinfold
