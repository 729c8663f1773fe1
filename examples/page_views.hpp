// Two jobs in a chain: the views of each page in a web log, and then the pages by their views.
#pragma once
#include "twinfold/mapreduce/job.hpp"

/// Reads lines like: 10.0.0.1 - - [01/Mar/2026:09:00:00 +0000] "GET /page HTTP/1.1" 200 512
struct count_views {
  using key = twinfold::bytes;
  using value = std::uint64_t;

  TWINFOLD_HOST_DEVICE void map(twinfold::bytes line, auto& emit) const {
    const std::size_t page = line.find(' ', line.find('"')) + 1;
    if (page > line.size())
      return emit.fail({}, "it has no request", "Check that this is a web log.");
    emit(line.substr(page, line.find(' ', page) - page), 1);
  }
  TWINFOLD_HOST_DEVICE value combine(value a, value b) const { return a + b; }
};

struct rank_pages {
  using key = std::uint64_t;
  using value = twinfold::bytes;

  TWINFOLD_HOST_DEVICE void map(twinfold::keyed<twinfold::bytes, std::uint64_t> counted,
                                auto& emit) const {
    emit(counted.value, counted.key);
  }
  TWINFOLD_HOST_DEVICE bool before(key a, key b) const { return a > b; }
};
