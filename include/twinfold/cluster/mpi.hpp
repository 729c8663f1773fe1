// Needs the target twinfold::mpi, in a build that found MPI.
#pragma once
#include <mpi.h>

#include <memory>

#include "twinfold/cluster/communicator.hpp"

namespace twinfold {

/// The ranks of `group`, on a copy of it, so that no message meets one of the caller's.
///
/// Making it is collective. MPI must have been started with MPI_THREAD_FUNNELED or more, and the
/// result must be destroyed before MPI_Finalize.
std::unique_ptr<communicator> mpi_communicator(MPI_Comm group);

}  // namespace twinfold
