#pragma once
#include <cstdint>
#include <vector>

#include "io/cpu/scanner.hpp"
#include "mapreduce/cpu/pair_cache.hpp"

namespace twinfold::cpu {

/// One worker's map and combine.
class mapper final : private detail::pair_buffer {
 public:
  mapper(const detail::combiner& with, detail::partitions::inlet& onward,
         detail::memory_pool& pool);

  /// Throws for the first bad record of `part`.
  void map(const detail::chunk& part);

  /// Moves all that it holds to the partitions.
  void finish();

  /// Adds its bytes, records and pairs.
  void add_counts_to(phase_statistics& total) const;
  std::uint64_t bare_rows() const { return scanner_.bare_rows(); }

 private:
  void drain(std::size_t words) override;

  const detail::combiner& with_;
  detail::partitions::inlet& onward_;
  scanner scanner_;
  std::vector<detail::word> pairs_;
  pair_cache cache_;
  phase_statistics counts_;
};

}  // namespace twinfold::cpu
