#include <charconv>
#include <cstdlib>
#include <string_view>

#include "cluster/launch.hpp"

namespace twinfold::detail {

std::size_t launched_tasks() {
  // Open MPI, MPICH and its kin, then srun. A batch script has SLURM_NTASKS but is no launch.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* value = std::getenv(name);
    const std::string_view text = value == nullptr ? "" : value;
    std::size_t tasks = 0;
    std::from_chars(text.data(), text.data() + text.size(), tasks);
    if (tasks != 0) return tasks;
  }
  return 1;
}

}  // namespace twinfold::detail
