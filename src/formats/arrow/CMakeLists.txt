# A target of its own, which only the Python module needs.
add_library(twinfold_arrow STATIC
  array_builder.cpp
  cell_printer.cpp
  flat_columns.cpp
  moments.cpp
  result_table.cpp
  result_types.cpp
  stream_source.cpp
  streams.cpp
  table_text.cpp
  type.cpp
  values.cpp)
target_link_libraries(twinfold_arrow PUBLIC twinfold_internals)
twinfold_make_embeddable(twinfold_arrow)
set_source_files_properties(type.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # A private name clashes.
