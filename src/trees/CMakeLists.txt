find_package(nlohmann_json 3.10 REQUIRED)

target_sources(twinfold PRIVATE
  check_options.cpp
  checks.cpp
  data/cell_kinds.cpp
  data/check_sparse.cpp
  data/decoded_share.cpp
  data/find_bins.cpp
  data/find_features.cpp
  data/global_quantiles.cpp
  data/held_table.cpp
  data/host_columns.cpp
  data/nearest_float.cpp
  data/number_cuts.cpp
  data/rereadable_table.cpp
  data/row_decoder.cpp
  data/scan_table.cpp
  data/sparse_cells.cpp
  loss_parameters.cpp
  metrics/curves.cpp
  metrics/metric.cpp
  metrics/query_scores.cpp
  metrics/row_losses.cpp
  model/json_field.cpp
  model/model.cpp
  model/read_model.cpp
  model/read_tree.cpp
  model/ubjson.cpp
  model/write_model.cpp
  predict/answer_columns.cpp
  predict/cpu/explain.cpp
  predict/cpu/walk.cpp
  predict/forest.cpp
  predict/predict.cpp
  predict/predict_table.cpp
  predict/predictor.cpp
  predict/shap.cpp
  ranking/cpu/lambdas.cpp
  ranking/cpu/pair_loops.cpp
  ranking/lambda_plan.cpp
  ranking/query_groups.cpp
  train/binning.cpp
  train/boost.cpp
  train/cpu/accumulator.cpp
  train/cpu/backend.cpp
  train/cpu/binned_matrix.cpp
  train/cpu/histograms.cpp
  train/cpu/listed_rows.cpp
  train/cpu/reader.cpp
  train/cpu/row_lists.cpp
  train/cpu/search.cpp
  train/cpu/team.cpp
  train/cpu/vector_loops.cpp
  train/describe_model.cpp
  train/grower.cpp
  train/intercepts.cpp
  train/leaf_quantiles.cpp
  train/means.cpp
  train/progress.cpp
  train/row_shuffle.cpp
  train/sampling.cpp
  train/scored_set.cpp
  train/synchroniser.cpp
  train/train.cpp
  train/train_tables.cpp)
target_link_libraries(twinfold PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

if(TWINFOLD_HAS_CUDA)
  target_sources(twinfold PRIVATE
    gpu/copy.cpp
    predict/gpu/explain.cu
    predict/gpu/predict.cu
    ranking/gpu/lambdas.cu
    train/gpu/backend.cu
    train/gpu/histograms.cu
    train/gpu/reader.cu)
else()
  target_sources(twinfold PRIVATE no_gpu/backend.cpp)
endif()

# Or GCC keeps each comparison of floats as a branch, and takes one row at a time. No value changes.
set_source_files_properties(ranking/cpu/pair_loops.cpp train/cpu/vector_loops.cpp TARGET_DIRECTORY twinfold
  PROPERTIES COMPILE_OPTIONS "-fno-trapping-math;-fno-math-errno" SKIP_PRECOMPILE_HEADERS ON)
