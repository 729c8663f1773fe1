#pragma once
#include "twinfold/mapreduce/job.hpp"

namespace twinfold::detail {

struct count_job {
  using key = bytes;
  using value = std::uint64_t;

  TWINFOLD_HOST_DEVICE void map(bytes record, auto& emit) const { emit(record, 1); }
  TWINFOLD_HOST_DEVICE value combine(value a, value b) const { return a + b; }
};

}  // namespace twinfold::detail
