target_sources(twinfold PRIVATE
  field_reader.cpp
  late_fields.cpp
  object_lines.cpp
  open_lines.cpp
  row_picker.cpp
  tokenizer.cpp)
target_link_libraries(twinfold PRIVATE simdjson::simdjson)
