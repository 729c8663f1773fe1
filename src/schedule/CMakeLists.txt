find_package(nlohmann_json 3.10 REQUIRED)

target_sources(twinfold PRIVATE
  check_plan.cpp
  comparison.cpp
  cuts/cut_bound.cpp
  cuts/estimate.cpp
  cuts/exact_search.cpp
  cuts/layer_search.cpp
  cuts/named_cuts.cpp
  cuts/partitions.cpp
  formats/draw_comparison.cpp
  formats/draw_plan.cpp
  formats/op_text.cpp
  formats/read_json.cpp
  formats/read_layers.cpp
  formats/torch_csv.cpp
  formats/trainers.cpp
  formats/write_json.cpp
  formats/write_table.cpp
  model/lanes.cpp
  model/layer_stack.cpp
  model/pipeline.cpp
  model/plan_body.cpp
  model/simulator.cpp
  model/timeline.cpp
  plan.cpp
  search/annealer.cpp
  search/branch_and_bound.cpp
  search/dualpipe.cpp
  search/greedy.cpp
  search/lower_bound.cpp
  search/named.cpp
  search/search.cpp
  search/slot_grid.cpp
  search/starts.cpp
  search/tournament.cpp
  search_range.cpp
  settle_options.cpp)
target_link_libraries(twinfold PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
