#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "engine/aggregate/cpu/preaggregation_table.hpp"
#include "engine/cpu/sink.hpp"

namespace twinfold::cpu {

/// Room for a very long entry is mapped, since the heap would keep it for each thread.
class entry_space : public detail::entry_buffer {
 public:
  bool is_large() const { return pages_.size() != 0; }

 protected:
  ~entry_space() = default;

  /// They last until `make_room`.
  std::span<const detail::word> take_entries();
  void make_room(std::size_t words);

 private:
  std::vector<detail::word> kept_;
  detail::mapped_pages pages_;
  detail::word* start_ = nullptr;
};

/// One worker's map and combine. `finish` moves all that it holds to the partitions.
class combining_sink final : public sink, private entry_space {
 public:
  combining_sink(const detail::combiner& with, detail::partitions::inlet& onward,
                 detail::memory_pool& pool);

  void add(const detail::record_batch& records) override;
  void try_out(const detail::record_batch& records) override;
  std::uint64_t finish() override;

 private:
  class discarded_entries final : public entry_space {
   public:
    void drain(std::size_t words) override;
  };

  void drain(std::size_t words) override;

  const detail::erased_job& job_;
  detail::partitions::inlet& onward_;
  preaggregation_table cache_;
  discarded_entries discarded_;
  std::uint64_t pairs_ = 0;
};

}  // namespace twinfold::cpu
