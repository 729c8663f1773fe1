#include "trees/train/means.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cmath>

#include "cluster/collectives.hpp"
#include "trees/train/cpu/reductions.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::trees {

fixed_scale agree_on_scale(largest_terms own, std::int64_t rows, communicator& ranks) {
  std::array largest = {own.g, own.h};
  ranks.reduce(largest, communicator::operation::max);
  const auto scale_for = [&](std::int64_t bits) {
    const auto size = same_bits<double>(bits);
    if (!std::isfinite(size))
      throw input_error({}, "the gradients have outgrown the range of 32-bit floats",
                        "Scale the target or the weights down.");
    int exponent = 0;
    std::frexp(size, &exponent);
    const auto row_bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(rows)));
    return std::ldexp(1.0, std::min(62 - row_bits - exponent, 1000));
  };
  return {scale_for(largest[0]), scale_for(largest[1])};
}

real_pair total_on_ranks(sums own, fixed_scale scale, communicator& ranks) {
  std::array total = {own.g, own.h};
  ranks.reduce(total, communicator::operation::sum);
  return scale.real({total[0], total[1]});
}

double mean_of(sums own, fixed_scale scale, std::int64_t rows, const char* role,
               communicator& ranks) {
  const real_pair real = total_on_ranks(own, scale, ranks);
  if (real.h == 0)
    throw input_error(
        {}, fmt::format("there is no {} row{}", role, rows == 0 ? "" : " with a weight above 0"),
        "Give at least one.");
  return real.g / real.h;
}

double mean_of(std::span<const real_pair> terms, const workers& threads, const char* role,
               communicator& ranks) {
  const auto term_at = [&](std::size_t at) { return terms[at]; };
  const largest_terms largest = largest_of_terms(threads, terms.size(), term_at);
  if (detail::is_true_of_any(ranks, !std::isfinite(same_bits<double>(largest.g)))) return NAN;

  const std::int64_t count =
      detail::reduced(ranks, std::ssize(terms), communicator::operation::sum);
  const fixed_scale scale = agree_on_scale(largest, count, ranks);
  return mean_of(sum_of_terms(threads, terms.size(), scale, term_at), scale, count, role, ranks);
}

}  // namespace twinfold::trees
