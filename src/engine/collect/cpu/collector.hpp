#pragma once
#include <cstdint>

#include "engine/cpu/sink.hpp"
#include "engine/spill/spilled_pairs.hpp"

namespace twinfold::cpu {

/// One worker's map for a job that keeps its pairs. They are written once, where they will stay,
/// unless the budget is full when it needs more room: then all that it has go to `spilled`.
class alignas(64) collector final : public sink, private detail::column_buffer {
 public:
  collector(const detail::erased_job& job, detail::memory_budget& budget,
            detail::spilled_pairs& spilled)
      : job_(job), budget_(budget), spilled_(spilled), pairs_{job.pairs} {}

  void start(std::uint64_t order) override;
  void add(const detail::record_batch& records) override;
  void try_out(const detail::record_batch& records) override;
  std::uint64_t finish() override;

  detail::pair_list take() { return std::move(pairs_); }

 private:
  /// Where the memory that a cursor is in ends.
  struct column_end {
    char* data = nullptr;
    std::uint32_t* sizes = nullptr;
  };

  /// All that says where the next pair goes.
  struct place {
    cursor keys;
    cursor values;
    std::size_t pairs_left = 0;
    column_end keys_end;
    column_end values_end;
  };

  void make_room(std::size_t key_size, std::size_t value_size) override;
  std::size_t make_room(cursor& column, column_end& end, std::size_t width, std::size_t size);
  void close_block();
  void spill();
  template <class T>
  T* allocate(std::size_t count);

  const detail::erased_job& job_;
  detail::memory_budget& budget_;
  detail::spilled_pairs& spilled_;
  detail::pair_list pairs_;
  bool is_trying_out_ = false;
  std::uint64_t pairs_spilled_ = 0;
  std::uint64_t order_ = 0;
  column_end keys_end_;
  column_end values_end_;
  place block_start_;
  std::size_t bytes_so_far_ = 0;
};

}  // namespace twinfold::cpu
