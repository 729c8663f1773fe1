#include <fcntl.h>

#include <charconv>
#include <cstdlib>
#include <string_view>

#include "cluster/launch.hpp"
#include "core/descriptor.hpp"

namespace twinfold::detail {
namespace {

bool is_set(const char* name) { return std::getenv(name) != nullptr; }

/// 0 where it is not set.
std::size_t number_in(const char* name) {
  const char* value = std::getenv(name);
  const std::string_view text = value == nullptr ? "" : value;
  std::size_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// `srun --pty` gives its first task a terminal, and the others end at once. Tasks that are
/// launched from that shell inherit its variables, but not its terminal.
bool is_in_slurm_shell() {
  if (!is_set("SLURM_PTY_PORT") || number_in("SLURM_PROCID") != 0 || is_set("MPI_LOCALNRANKS"))
    return false;
  return !(is_set("PMIX_RANK") || is_set("PMI_RANK")) ||
         descriptor(open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NOCTTY));
}

}  // namespace

// Open MPI, MPICH and its kin, then srun. A batch script has SLURM_NTASKS but is no launch.
std::size_t launched_tasks() {
  if (const std::size_t tasks = number_in("OMPI_COMM_WORLD_SIZE")) return tasks;
  if (is_in_slurm_shell()) return 1;
  for (const char* name : {"PMI_SIZE", "SLURM_STEP_NUM_TASKS"})
    if (const std::size_t tasks = number_in(name)) return tasks;
  return 1;
}

}  // namespace twinfold::detail
