#pragma once
#include <string>

namespace twinfold::detail {

/// The name and version of the MPI that this build uses, or empty. It does not start MPI.
std::string mpi_library();

}  // namespace twinfold::detail
