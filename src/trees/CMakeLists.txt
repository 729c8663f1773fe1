find_package(nlohmann_json 3.10 REQUIRED)

target_sources(twinfold PRIVATE
  checks.cpp
  data/find_bins.cpp
  data/global_quantiles.cpp
  data/held_table.cpp
  data/nearest_float.cpp
  data/number_cuts.cpp
  data/row_decoder.cpp
  data/scan_table.cpp
  data/survey.cpp
  model/json_field.cpp
  model/model.cpp
  model/read_model.cpp
  model/read_tree.cpp
  model/ubjson.cpp
  model/write_model.cpp
  predict/cpu/predict.cpp
  predict/forest.cpp
  predict/predict.cpp
  predict/predict_table.cpp
  train/boost.cpp
  train/cpu/accumulator.cpp
  train/cpu/backend.cpp
  train/cpu/binned_matrix.cpp
  train/cpu/histograms.cpp
  train/cpu/reader.cpp
  train/cpu/row_lists.cpp
  train/cpu/scores.cpp
  train/cpu/search.cpp
  train/cpu/vector_loops.cpp
  train/grower.cpp
  train/means.cpp
  train/sampling.cpp
  train/synchroniser.cpp
  train/train.cpp
  train/train_tables.cpp
  train/validator.cpp)
target_link_libraries(twinfold PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

if(TWINFOLD_HAS_CUDA)
  target_sources(twinfold PRIVATE
    gpu/copy.cpp
    predict/gpu/predict.cu
    train/gpu/backend.cu
    train/gpu/histograms.cu
    train/gpu/reader.cu)
else()
  target_sources(twinfold PRIVATE no_gpu/backend.cpp)
endif()

# Or GCC keeps each comparison of floats as a branch, and takes one row at a time. No value changes.
set_source_files_properties(train/cpu/vector_loops.cpp TARGET_DIRECTORY twinfold
  PROPERTIES COMPILE_OPTIONS -fno-trapping-math SKIP_PRECOMPILE_HEADERS ON)
