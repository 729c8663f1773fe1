#include "cluster/launch.hpp"

#include <string>

#include "twinfold/core/error.hpp"

namespace twinfold::detail {

std::unique_ptr<launch> join_launch(std::size_t tasks) {
  throw usage_error(
      std::to_string(tasks) + " tasks were launched, but this build has no MPI to join them",
      "Build with MPI, or give --mpi off to have each task run the whole job alone.");
}

}  // namespace twinfold::detail
