#include "plugin.hpp"

const twinfold::cli::mpi_plugin twinfold_mpi_plugin{twinfold::detail::join_launch,
                                                    twinfold::detail::mpi_library};
