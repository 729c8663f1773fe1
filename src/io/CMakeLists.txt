target_sources(twinfold PRIVATE
  bytes/byte_source.cpp
  bytes/decode.cpp
  bytes/footer.cpp
  bytes/unpack.cpp
  chunk_queue.cpp
  cpu/marks.cpp
  cpu/numbers.cpp
  cpu/scanner.cpp
  faults.cpp
  input.cpp
  input_plan.cpp
  line_ends.cpp
  opening/column_index.cpp
  opening/detect_delimiter.cpp
  opening/foreign_formats.cpp
  opening/number_styles.cpp
  opening/open_source.cpp
  opening/remarks.cpp
  opening/row_sample.cpp
  output.cpp
  output_file.cpp
  plain_rows.cpp
  range_survey.cpp
  source_log.cpp
  source_reader.cpp
  table_writer.cpp
  temporary_name.cpp
  tidy_rows.cpp)
target_link_libraries(twinfold PRIVATE ZLIB::ZLIB PkgConfig::zstd)
if(TWINFOLD_HAS_CUDA)
  target_sources(twinfold PRIVATE gpu/scanner.cu)
endif()
