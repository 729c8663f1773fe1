#pragma once
#include <cstdint>
#include <string>
#include <vector>

namespace twinfold {

struct cpu_info {
  unsigned threads = 1;             ///< What the affinity mask and the cgroup's quota allow.
  std::string vector_instructions;  ///< The set that text is scanned with, such as "AVX2".
};

struct gpu_info {
  std::string name;
  std::string architecture;  ///< Such as "sm_90".
  std::uint64_t memory_bytes = 0;
  std::string problem;  ///< Why jobs cannot run on it; empty where they can.
};

struct device_list {
  cpu_info cpu;
  std::vector<gpu_info> gpus;  ///< Jobs use the first; CUDA_VISIBLE_DEVICES picks another.
  std::string why_no_gpu;      ///< Set where `gpus` is empty.
};

/// Looks at the machine. This starts CUDA, which takes a few tenths of a second for each GPU.
device_list find_devices();

}  // namespace twinfold
