// The two passes of a fixed-point sum on threads: for its scale, and for its total.
#pragma once
#include <cstddef>
#include <numeric>
#include <vector>

#include "trees/train/cpu/workers.hpp"
#include "trees/train/sums.hpp"

namespace twinfold::trees {

/// Over what largest_in(begin, end) gives for the ranges of 0 .. count.
largest_terms largest_of_ranges(const workers& threads, std::size_t count, auto&& largest_in) {
  largest_terms all;
  for (const largest_terms part : threads.map_ranges(count, largest_in)) all.include(part);
  return all;
}

largest_terms largest_of_terms(const workers& threads, std::size_t count, auto&& term_at) {
  return largest_of_ranges(threads, count, [&](std::size_t at, std::size_t end) {
    largest_terms part;
    for (; at < end; ++at) part.include(term_at(at));
    return part;
  });
}

sums sum_of_terms(const workers& threads, std::size_t count, fixed_scale scale, auto&& term_at) {
  const std::vector<sums> parts = threads.map_ranges(count, [&](std::size_t at, std::size_t end) {
    sums part = {};
    for (; at < end; ++at) part = part + scale.fix(term_at(at));
    return part;
  });
  return std::accumulate(parts.begin(), parts.end(), sums{});
}

}  // namespace twinfold::trees
