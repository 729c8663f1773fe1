# `cpack` makes the packages twinfold and libtwinfold-dev.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Twinfold project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "group, count and learn from data on CPU cores and a GPU")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)

set(CPACK_DEBIAN_COMMAND_PACKAGE_NAME twinfold)
set(CPACK_DEBIAN_COMMAND_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_COMMAND_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_COMMAND_DESCRIPTION "Exact totals by key from CSV, Parquet and JSON lines, counts of lines and
words, boosted trees, and plans for pipeline-parallel training.
A GPU needs only the NVIDIA driver.")

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libtwinfold-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS
  "libbrotli-dev, libcctz-dev, libdeflate-dev, libfmt-dev, libhwy-dev, libisal-dev, liblz4-dev, \
libre2-dev, libsimdjson-dev, libsnappy-dev, libtbb-dev, libutf8proc-dev, libzstd-dev, pkg-config")
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The C++ library, its headers and its CMake package.")
if(TWINFOLD_HAS_CUDA)
  # It comes from NVIDIA's repository or installer as often as from Debian's, so nothing depends on it.
  string(APPEND CPACK_DEBIAN_LIBRARY_DESCRIPTION "
Linking it needs the CUDA toolkit ${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR}.")
endif()
if(TWINFOLD_HAS_MPI)
  set(CPACK_DEBIAN_COMMAND_PACKAGE_SUGGESTS mpi-default-bin)
  set(CPACK_DEBIAN_LIBRARY_PACKAGE_SUGGESTS mpi-default-dev)
endif()
include(CPack)
