target_sources(twinfold PRIVATE
  field_reader.cpp
  late_fields.cpp
  object_lines.cpp
  open_lines.cpp
  row_picker.cpp)
target_link_libraries(twinfold PRIVATE simdjson::simdjson)
# Its header is large, and the compiler inlines less of it in a large unit.
set_source_files_properties(field_reader.cpp TARGET_DIRECTORY twinfold
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
