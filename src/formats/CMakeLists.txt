target_sources(twinfold PRIVATE
  bytes/byte_source.cpp
  bytes/decode.cpp
  bytes/footer.cpp
  bytes/output.cpp
  bytes/output_file.cpp
  bytes/temporary_name.cpp
  bytes/decompress.cpp
  csv/chunk_queue.cpp
  csv/cpu/marks.cpp
  csv/cpu/numbers.cpp
  csv/cpu/scanner.cpp
  csv/faults.cpp
  csv/line_ends.cpp
  csv/opening/column_index.cpp
  csv/opening/detect_delimiter.cpp
  csv/opening/foreign_formats.cpp
  csv/opening/number_styles.cpp
  csv/opening/open_source.cpp
  csv/opening/remarks.cpp
  csv/opening/row_sample.cpp
  csv/plain_rows.cpp
  csv/range_survey.cpp
  csv/source_log.cpp
  csv/source_reader.cpp
  csv/tidy_rows.cpp
  input.cpp
  input_plan.cpp
  table_writer.cpp)
target_link_libraries(twinfold PRIVATE ZLIB::ZLIB PkgConfig::zstd)
if(TWINFOLD_HAS_CUDA)
  target_sources(twinfold PRIVATE csv/gpu/scanner.cu)
endif()
