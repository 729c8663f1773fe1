#include "trees/train/cpu/scores.hpp"

#include "trees/train/cpu/vector_loops.hpp"

namespace twinfold::trees {
namespace {

largest_terms largest_among(const std::vector<largest_terms>& parts) {
  largest_terms all;
  for (const largest_terms part : parts) all.include(part);
  return all;
}

}  // namespace

cpu_scores::cpu_scores(const workers& threads, const examples& rows, objective goal,
                       std::uint32_t outputs)
    : threads_(threads),
      margins_(rows.targets.size() * outputs),
      rows_{goal,
            outputs,
            rows.targets.size(),
            rows.targets.data(),
            rows.weights.empty() ? nullptr : rows.weights.data(),
            margins_.data()} {}

largest_terms cpu_scores::largest(quantity of) {
  return largest_among(threads_.map_ranges(rows_.count, [&](std::size_t row, std::size_t end) {
    largest_terms part;
    for (; row < end; ++row) part.include(of.term(rows_, row));
    return part;
  }));
}

sums cpu_scores::sum(quantity of, fixed_scale scale) {
  const auto sum_of = [&](std::size_t row, std::size_t end) {
    sums part = {};
    for (; row < end; ++row) part = part + scale.fix(of.term(rows_, row));
    return part;
  };
  sums total = {};
  for (const sums part : threads_.map_ranges(rows_.count, sum_of)) total = total + part;
  return total;
}

largest_terms cpu_scores::write_gradients(const row_sample& sample, gradient* gradients) const {
  return largest_among(threads_.map_ranges(rows_.count, [&](std::size_t row, std::size_t end) {
    return write_gradients_in(rows_, sample, row, end, gradients);
  }));
}

}  // namespace twinfold::trees
