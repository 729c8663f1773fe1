#pragma once
#include "twinfold/mapreduce/job.hpp"

struct word_lengths {
  using key = std::uint32_t;
  using value = std::uint64_t;

  TWINFOLD_HOST_DEVICE void map(twinfold::bytes word, auto& emit) const { emit(word.size(), 1); }
  TWINFOLD_HOST_DEVICE value combine(value a, value b) const { return a + b; }
};
