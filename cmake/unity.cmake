# Unity builds: the sources of a part, such as src/engine, are compiled as one file, so that the
# headers which they share are parsed once and their templates instantiated once. CMake's own
# UNITY_BUILD leaves out CUDA before 3.31, and writes absolute paths, which keep copies of the tree
# from sharing ccache.

# Sets `out` to the unit of a source, as a file's name, or to nothing where it must stay alone.
function(twinfold_unit_of out target source)
  set(${out} "" PARENT_SCOPE)
  cmake_path(IS_PREFIX PROJECT_BINARY_DIR "${source}" is_generated)
  cmake_path(GET source EXTENSION LAST_ONLY extension)
  if(is_generated OR NOT extension MATCHES "^\\.(cpp|cu)$")
    return()
  endif()
  foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS SKIP_UNITY_BUILD_INCLUSION)
    get_source_file_property(value "${source}" TARGET_DIRECTORY ${target} ${property})
    if(value)
      return()
    endif()
  endforeach()
  # Such a file includes itself once for each instruction set.
  file(STRINGS "${source}" is_per_target REGEX "^#include <hwy/foreach_target.h>")
  if(is_per_target)
    return()
  endif()

  cmake_path(GET source PARENT_PATH folder)
  cmake_path(RELATIVE_PATH folder BASE_DIRECTORY "${PROJECT_SOURCE_DIR}")
  string(REGEX MATCH "^[^/]+(/[^/]+)?" part "${folder}")
  if(folder MATCHES "^src/(formats/parquet|query/bind|query/expr)")
    set(part ${CMAKE_MATCH_0})
  endif()
  # nvcc takes 20 s to read CUB, and no program has the one's kernels without the other's.
  if(extension STREQUAL ".cu" AND part STREQUAL "src/formats")
    set(part src/engine)
  endif()
  string(REPLACE "/" "-" name "${part}")
  set(${out} "${name}${extension}" PARENT_SCOPE)
endfunction()

# Replaces a target's sources with their units. Call it once the target has them all.
function(twinfold_unite target)
  get_target_property(sources ${target} SOURCES)
  get_target_property(target_folder ${target} SOURCE_DIR)
  set(compiled "")
  set(units "")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${target_folder}" NORMALIZE)
    twinfold_unit_of(unit ${target} "${source}")
    if(unit)
      list(APPEND units ${unit})
      cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${PROJECT_SOURCE_DIR}")
      string(APPEND lines_of_${unit} "#include \"${source}\"  // NOLINT(bugprone-suspicious-include)\n")
    else()
      list(APPEND compiled "${source}")
    endif()
  endforeach()

  list(REMOVE_DUPLICATES units)
  foreach(unit IN LISTS units)
    # In the top build folder, so that ccache sees one path whether or not this is a subproject.
    set(path "${CMAKE_BINARY_DIR}/unity/${target}/${unit}")
    file(CONFIGURE OUTPUT "${path}" CONTENT "${lines_of_${unit}}" @ONLY)
    # CUDA's take longest, so they start first.
    if(unit MATCHES "\\.cu$")
      list(PREPEND compiled "${path}")
    else()
      list(APPEND compiled "${path}")
    endif()
  endforeach()
  set_property(TARGET ${target} PROPERTY SOURCES ${compiled})
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
  # GCC takes an included source for a header, and fears that others include it too. It saves a
  # tenth of its time by collecting less garbage.
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage;--param=ggc-min-heapsize=600000>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wno-subobject-linkage>")
endfunction()

foreach(target twinfold twinfold_cli twinfold_mpi twinfold_mpi_plugin twinfold_python
               twinfold_test_support twinfold_tests twinfold_schedule_tests twinfold_trees_tests)
  if(TARGET ${target})
    twinfold_unite(${target})
  endif()
endforeach()
