#pragma once
#include <cstdint>
#include <vector>

#include "io/cpu/scanner.hpp"
#include "mapreduce/partitions.hpp"

namespace twinfold::cpu {

/// One worker's map and combine. Pairs meet in a table of its own, which takes no lock and absorbs
/// hot keys; when that outgrows the cache it is emptied into the shared partitions. Where that
/// table has absorbed little, pairs go straight to the partitions for a while.
class mapper final : private detail::pair_buffer {
 public:
  mapper(const detail::combiner& with, detail::partitions& shared, detail::memory_pool& pool);

  /// Throws for the first bad record of `part`.
  void map(const detail::chunk& part);

  /// Moves all that it holds to the partitions.
  void finish();

  /// Adds its bytes, records and pairs.
  void add_counts_to(phase_statistics& total) const;
  std::uint64_t bare_rows() const { return scanner_.bare_rows(); }

 private:
  void drain(std::size_t words) override;
  void combine_in_own_table(std::span<const detail::word> pairs);
  void flush();

  const detail::combiner& with_;
  detail::partitions& shared_;
  detail::memory_pool& pool_;

  scanner scanner_;
  std::vector<detail::word> pairs_;
  std::vector<detail::hashed_entry> hashed_;
  detail::group_table table_{true};
  detail::partitions::scratch scratch_;
  phase_statistics counts_;
  std::uint64_t pairs_at_last_flush_ = 0;
  std::size_t buffers_to_bypass_ = 0;
};

}  // namespace twinfold::cpu
