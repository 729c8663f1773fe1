// Map and group: each word, with every place where it occurs.
#pragma once
#include "twinfold/mapreduce/job.hpp"

struct inverted_index {
  using key = twinfold::bytes;
  using value = twinfold::record_position;

  TWINFOLD_HOST_DEVICE void map(twinfold::bytes word, auto& emit) const {
    emit(word, emit.position());
  }
};
