target_sources(twinfold PRIVATE
  arrow/array_builder.cpp
  arrow/field_metadata.cpp
  arrow/flat_columns.cpp
  arrow/frame_source.cpp
  arrow/key_parser.cpp
  arrow/result_builder.cpp
  arrow/result_types.cpp
  arrow/streams.cpp
  arrow/table.cpp
  arrow/table_access.cpp
  arrow/write_table.cpp
  batch_writer.cpp
  bytes/byte_source.cpp
  bytes/compress.cpp
  bytes/decode.cpp
  bytes/decompress.cpp
  bytes/deflate_blocks.cpp
  bytes/destination.cpp
  bytes/footer.cpp
  bytes/frame_decoders.cpp
  bytes/gzip_decoder.cpp
  bytes/inflate_ahead.cpp
  bytes/output.cpp
  bytes/output_file.cpp
  bytes/temporary_name.cpp
  column_source.cpp
  csv/chunk_queue.cpp
  csv/cpu/scanner.cpp
  csv/cpu/structurals.cpp
  csv/delimiter_name.cpp
  csv/faults.cpp
  csv/header_probe.cpp
  csv/line_ends.cpp
  csv/opening/cell_kinds.cpp
  csv/opening/choose_reading.cpp
  csv/opening/column_index.cpp
  csv/opening/detect_quotes.cpp
  csv/opening/directives.cpp
  csv/opening/find_header.cpp
  csv/opening/first_row.cpp
  csv/opening/foreign_formats.cpp
  csv/opening/leading_lines.cpp
  csv/opening/number_styles.cpp
  csv/opening/open_rows.cpp
  csv/opening/open_source.cpp
  csv/opening/read_header.cpp
  csv/opening/remarks.cpp
  csv/opening/row_sample.cpp
  csv/opening/table_hints.cpp
  csv/opening/totals.cpp
  csv/plain_rows.cpp
  csv/quote_styles.cpp
  csv/range_survey.cpp
  csv/remedies.cpp
  csv/source_log.cpp
  csv/source_reader.cpp
  csv/tidy_rows.cpp
  folders.cpp
  frame.cpp
  input.cpp
  input_plan.cpp
  plan_table.cpp
  result_writer.cpp
  table_writer.cpp)
add_subdirectory(jsonl)
add_subdirectory(parquet)
target_link_libraries(twinfold PRIVATE PkgConfig::codecs)
if(TWINFOLD_HAS_CUDA)
  target_sources(twinfold PRIVATE csv/gpu/scanner.cu)
endif()

# Highway leaves out the AVX-512 of Ice Lake and Zen 4 unless it is asked for.
set_source_files_properties(csv/cpu/structurals.cpp TARGET_DIRECTORY twinfold
  PROPERTIES COMPILE_DEFINITIONS HWY_WANT_AVX3_DL)
