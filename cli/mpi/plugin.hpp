// Loading MPI and the libraries behind it takes longer than grouping a small file. So the command
// has all that uses MPI in a shared library, which it opens only when it needs it.
#pragma once
#include "cluster/launch.hpp"
#include "cluster/mpi_library.hpp"

namespace twinfold::cli {

struct mpi_plugin {
  decltype(&detail::join_launch) join_launch;
  decltype(&detail::mpi_library) mpi_library;
};

}  // namespace twinfold::cli

/// The plugin's one exported name.
extern "C" [[gnu::visibility("default")]] const twinfold::cli::mpi_plugin twinfold_mpi_plugin;
