#pragma once
#include <cstdint>
#include <vector>

#include "mapreduce/cpu/pair_cache.hpp"
#include "mapreduce/cpu/sink.hpp"

namespace twinfold::cpu {

/// One worker's map and combine. `finish` moves all that it holds to the partitions.
class combining_sink final : public sink, private detail::entry_buffer {
 public:
  combining_sink(const detail::combiner& with, detail::partitions::inlet& onward,
                 detail::memory_pool& pool);

  void add(const detail::record_batch& records) override;
  void try_out(const detail::record_batch& records) override;
  std::uint64_t finish() override;

 private:
  class discarded_entries final : public detail::entry_buffer {
    void drain(std::size_t words) override;

    std::vector<detail::word> space_;
  };

  void drain(std::size_t words) override;

  const detail::erased_job& job_;
  detail::partitions::inlet& onward_;
  std::vector<detail::word> entries_;
  pair_cache cache_;
  discarded_entries discarded_;
  std::uint64_t pairs_ = 0;
};

}  // namespace twinfold::cpu
