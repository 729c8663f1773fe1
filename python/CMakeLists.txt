find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(twinfold_python NB_SUPPRESS_WARNINGS NB_DOMAIN twinfold
  src/arrays.cpp
  src/contexts.cpp
  src/frames.cpp
  src/module.cpp
  src/plans.cpp
  src/reports.cpp
  src/segments.cpp
  src/tables.cpp
  src/tree_training.cpp
  src/trees.cpp)
target_link_libraries(twinfold_python PRIVATE twinfold_internals)
target_compile_definitions(twinfold_python PRIVATE TWINFOLD_VERSION="${PROJECT_VERSION}")
# PyTorch and CuPy bring CUDA runtimes of their own, which must not be taken for ours.
target_link_options(twinfold_python PRIVATE "LINKER:--exclude-libs,ALL")

# With links to the sources beside it, the build's `python` folder can go on PYTHONPATH.
set(package "${CMAKE_CURRENT_BINARY_DIR}/twinfold")
set_target_properties(twinfold_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}")
file(MAKE_DIRECTORY "${package}")
file(GLOB sources CONFIGURE_DEPENDS twinfold/*.py)
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK "${source}" "${package}/${name}" SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS twinfold_python LIBRARY DESTINATION twinfold)
  install(TARGETS twinfold_cli RUNTIME DESTINATION "${SKBUILD_SCRIPTS_DIR}")
  if(TWINFOLD_HAS_MPI)
    install(TARGETS twinfold_mpi_plugin LIBRARY DESTINATION "${SKBUILD_SCRIPTS_DIR}")
  endif()
endif()
