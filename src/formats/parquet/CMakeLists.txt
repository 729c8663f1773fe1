target_sources(twinfold PRIVATE
  arrow_schema.cpp
  bit_packing.cpp
  category_scan.cpp
  codecs.cpp
  column_reader.cpp
  flatbuffers.cpp
  footer.cpp
  integer_decoders.cpp
  metadata.cpp
  page_reader.cpp
  row_group_reader.cpp
  schema.cpp
  split_queue.cpp
  table.cpp
  thrift.cpp
  value_converter.cpp
  value_decoders.cpp)
