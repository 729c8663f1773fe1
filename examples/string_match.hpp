// Map only: the lines that hold a text, in input order.
#pragma once
#include "twinfold/mapreduce/job.hpp"

struct string_match {
  using output = twinfold::keyed<twinfold::record_position, twinfold::bytes>;

  twinfold::side_data<char> wanted;

  TWINFOLD_HOST_DEVICE void map(twinfold::bytes line, auto& emit) const {
    if (line.contains({wanted.data(), wanted.size()})) emit(emit.position(), line);
  }
};
