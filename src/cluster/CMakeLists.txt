target_sources(twinfold PRIVATE collectives.cpp lockstep.cpp watch.cpp)

# A target of its own, so that a program which uses only the library does not load MPI.
add_library(twinfold_mpi STATIC launched_tasks.cpp)
add_library(twinfold::mpi ALIAS twinfold_mpi)
target_include_directories(twinfold_mpi PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>")
twinfold_make_embeddable(twinfold_mpi)
target_link_libraries(twinfold_mpi PUBLIC twinfold PRIVATE $<BUILD_INTERFACE:twinfold_warnings> fmt::fmt)
if(TWINFOLD_HAS_MPI)
  target_sources(twinfold_mpi PRIVATE mpi/communicator.cpp mpi/launch.cpp mpi/mpi_library.cpp)
  target_link_libraries(twinfold_mpi PUBLIC MPI::MPI_CXX)
else()
  target_sources(twinfold_mpi PRIVATE no_mpi/launch.cpp no_mpi/mpi_library.cpp)
endif()
