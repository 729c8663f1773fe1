#pragma once
#include "twinfold/mapreduce/job.hpp"

/// The smallest usual pair, beside which all that the engine adds weighs most.
struct group_pairs {
  using key = std::uint32_t;
  using value = std::uint32_t;

  TWINFOLD_HOST_DEVICE void map(key item, auto& emit) const {
    emit(item, emit.position().offset());
  }
};

/// Keys of ten digits.
struct group_by_text {
  using key = twinfold::bytes;
  using value = std::uint64_t;

  TWINFOLD_HOST_DEVICE void map(std::uint32_t item, auto& emit) const {
    const auto digits = [item](auto& append) {
      for (std::uint32_t rest = item, i = 0; i < 10; ++i, rest /= 10)
        append(static_cast<char>('0' + rest % 10));
    };
    emit(digits, emit.position().offset());
  }
};

struct sum_in_order : group_pairs {
  using output = std::uint64_t;

  TWINFOLD_HOST_DEVICE void reduce(key /*item*/, twinfold::column<value> values, auto& emit) const {
    output sum = 0;
    for (const value each : values) sum = 31 * sum + each;
    emit(sum);
  }
};
