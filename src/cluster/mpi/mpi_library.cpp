#include "cluster/mpi_library.hpp"

#include <mpi.h>

namespace twinfold::detail {

std::string mpi_library() {
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int size = 0;
  MPI_Get_library_version(text.data(), &size);
  return text.substr(0, text.find_first_of(std::string_view(",\n\0", 3)));
}

}  // namespace twinfold::detail
