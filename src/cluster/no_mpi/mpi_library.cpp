#include "cluster/mpi_library.hpp"

namespace twinfold::detail {

std::string mpi_library() { return ""; }

}  // namespace twinfold::detail
