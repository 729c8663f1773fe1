find_package(nlohmann_json 3.10 REQUIRED)

target_sources(twinfold PRIVATE
  annealer.cpp
  check_plan.cpp
  comparison.cpp
  draw_comparison.cpp
  draw_plan.cpp
  greedy.cpp
  lanes.cpp
  lower_bound.cpp
  named.cpp
  op_text.cpp
  pipeline.cpp
  plan.cpp
  plan_body.cpp
  read_json.cpp
  search.cpp
  settle_options.cpp
  simulator.cpp
  slot_grid.cpp
  starts.cpp
  svg.cpp
  text_sink.cpp
  timeline.cpp
  torch_csv.cpp
  tournament.cpp
  write_json.cpp
  write_table.cpp)
target_link_libraries(twinfold PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
