#pragma once
#include "twinfold/mapreduce/job.hpp"

struct longest_gap {
  using key = twinfold::bytes;  // A user,
  using value = std::int64_t;   // and the time of a visit.
  using output = twinfold::keyed<twinfold::bytes, std::int64_t>;

  TWINFOLD_HOST_DEVICE void map(twinfold::row cells, auto& emit) const {
    value time = 0;
    if (!cells.number(0).to_fixed(0, time) || time < 0)
      return emit.fail(cells[1], "that is no time", "Give whole seconds, from 0 on.");
    emit(cells[0], time);
  }

  TWINFOLD_HOST_DEVICE void reduce(key user, twinfold::column<value> times, auto& emit) const {
    value longest = 0;
    for (std::size_t i = 1; i < times.size(); ++i)
      if (times[i] - times[i - 1] > longest) longest = times[i] - times[i - 1];
    if (times.size() > 1) emit(user, longest);
  }
};
