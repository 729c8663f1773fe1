target_sources(twinfold PRIVATE
  collecting.cpp
  combining.cpp
  cpu/collector.cpp
  cpu/combining_sink.cpp
  cpu/dealt_pairs.cpp
  cpu/distinct_keys.cpp
  cpu/grouping.cpp
  cpu/key_ranges.cpp
  cpu/merge_groups.cpp
  cpu/pair_cache.cpp
  group_table.cpp
  map_phase.cpp
  order_by_key.cpp
  ordered_ranges.cpp
  partitions.cpp
  range_sorter.cpp
  result_body.cpp
  result_supply.cpp
  sharing.cpp
  source_supply.cpp
  splitters.cpp
  table.cpp)

if(TWINFOLD_HAS_CUDA)
  target_sources(twinfold PRIVATE
    gpu/batch_ring.cpp
    gpu/collector.cu
    gpu/device_table.cu
    gpu/grouping.cu
    gpu/feeder.cpp
    gpu/join_blocks.cu
    gpu/mapper.cpp
    gpu/placed_job.cpp
    gpu/sorts.cu)
else()
  target_sources(twinfold PRIVATE no_gpu/stand_ins.cpp)
endif()
