find_package(nlohmann_json 3.10 REQUIRED)

target_sources(twinfold PRIVATE
  boost.cpp
  checks.cpp
  cpu/accumulator.cpp
  cpu/backend.cpp
  cpu/binned_matrix.cpp
  cpu/histograms.cpp
  cpu/predict.cpp
  cpu/reader.cpp
  cpu/row_lists.cpp
  cpu/scores.cpp
  cpu/search.cpp
  cpu/vector_loops.cpp
  find_bins.cpp
  forest.cpp
  grower.cpp
  json_field.cpp
  means.cpp
  model.cpp
  predict.cpp
  read_model.cpp
  read_tree.cpp
  sampling.cpp
  synchroniser.cpp
  tables/chunks.cpp
  tables/held_table.cpp
  tables/nearest_float.cpp
  tables/predict_table.cpp
  tables/row_decoder.cpp
  tables/survey.cpp
  tables/train_tables.cpp
  train.cpp
  validator.cpp
  write_model.cpp)
target_link_libraries(twinfold PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

if(TWINFOLD_HAS_CUDA)
  target_sources(twinfold PRIVATE
    gpu/backend.cu
    gpu/copy.cpp
    gpu/histograms.cu
    gpu/predict.cu
    gpu/reader.cu)
else()
  target_sources(twinfold PRIVATE no_gpu/backend.cpp)
endif()

# Or GCC keeps each comparison of floats as a branch, and takes one row at a time. No value changes.
set_source_files_properties(cpu/vector_loops.cpp TARGET_DIRECTORY twinfold
  PROPERTIES COMPILE_OPTIONS -fno-trapping-math SKIP_PRECOMPILE_HEADERS ON)
