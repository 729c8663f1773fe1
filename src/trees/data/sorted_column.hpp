// What a rank tells the others of one column, from its own values in order. On either device.
#pragma once
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "trees/data/bins.hpp"

namespace twinfold::trees {

inline constexpr std::uint32_t missing_key = ~std::uint32_t{0};
inline constexpr std::uint32_t key_sign = std::uint32_t{1} << 31;

/// Orders as the value does, with both zeros equal and missing values last.
TWINFOLD_HOST_DEVICE inline std::uint32_t key_of(float value) {
  const auto bits = same_bits<std::uint32_t>(value + 0.0F);
  const std::uint32_t key = bits ^ ((0 - (bits >> 31)) | key_sign);
  return is_missing(value) ? missing_key : key;
}

inline float value_of(std::uint32_t key) {
  return same_bits<float>(key >= key_sign ? key ^ key_sign : ~key);
}

/// Quantile `step` of `steps` is the least value that this many of `count` values do not exceed.
TWINFOLD_HOST_DEVICE inline std::size_t quantile_count(std::size_t step, std::size_t steps,
                                                       std::size_t count) {
  return (count * (step + 1) + steps - 1) / steps;
}

/// A column's summary is a run of words: the count of its values, in two, that of its distinct
/// keys, the quantiles, of which the last is the maximum, and the first distinct keys.
struct summary_layout {
  static constexpr std::size_t distinct_count = 2;
  static constexpr std::size_t quantiles = 3;

  static std::int64_t present(const std::uint32_t* summary) {
    return std::int64_t{summary[1]} << 32 | summary[0];
  }

  std::size_t steps;
  std::size_t most_distinct;

  TWINFOLD_HOST_DEVICE std::size_t distinct() const { return quantiles + steps; }
  TWINFOLD_HOST_DEVICE std::size_t size() const { return distinct() + most_distinct; }
};

/// Asks how many of a column's keys are at most `limit`, which is known to be from `least` to
/// `most`. Columns with weights pay no heed to those two.
struct probe {
  std::uint32_t column;
  std::uint32_t limit;
  std::uint32_t least = 0;
  std::uint32_t most = ~std::uint32_t{0};
};

/// The lowest 32 bits of each Item are a key. An item with a weight counts as that many.
template <class Item>
struct sorted_column {
  const Item* items;
  std::size_t size;
  /// Null, or `size + 1` running totals of the weights, from any start.
  const std::uint64_t* weights_before = nullptr;

  TWINFOLD_HOST_DEVICE std::uint32_t key(std::size_t index) const {
    return static_cast<std::uint32_t>(items[index]);
  }

  TWINFOLD_HOST_DEVICE std::size_t count_before(std::size_t index) const {
    return weights_before == nullptr ? index : weights_before[index] - weights_before[0];
  }

  /// The first place from `least` to `most` that `is_before` does not hold for.
  template <class Predicate>
  TWINFOLD_HOST_DEVICE std::size_t partition_point(std::size_t least, std::size_t most,
                                                   Predicate is_before) const {
    for (most = smaller(most, size); least < most;) {
      const std::size_t middle = (least + most) / 2;
      if (is_before(middle))
        least = middle + 1;
      else
        most = middle;
    }
    return least;
  }

  TWINFOLD_HOST_DEVICE std::size_t end_of(std::uint32_t limit, std::size_t least,
                                          std::size_t most) const {
    return partition_point(least, most, [&](std::size_t at) { return key(at) <= limit; });
  }

  TWINFOLD_HOST_DEVICE std::size_t count_up_to(const probe& asked) const {
    return weights_before == nullptr ? end_of(asked.limit, asked.least, asked.most)
                                     : count_before(end_of(asked.limit, 0, size));
  }

  /// The least key that `count` items do not exceed.
  TWINFOLD_HOST_DEVICE std::uint32_t key_at_count(std::size_t count) const {
    if (weights_before == nullptr) return key(count - 1);
    return key(
        partition_point(0, size, [&](std::size_t at) { return count_before(at + 1) < count; }));
  }

  /// The place of the next greater key. It is quick where that is near.
  TWINFOLD_HOST_DEVICE std::size_t end_of_run(std::size_t at) const {
    std::size_t step = 1;
    while (at + step < size && key(at + step) == key(at)) step *= 2;
    return end_of(key(at), at + step / 2 + 1, at + step);
  }

  /// `workers` share the work, each calling this with its own number.
  TWINFOLD_HOST_DEVICE void summarise(summary_layout layout, std::uint32_t* summary,
                                      unsigned worker, unsigned workers) const {
    const std::size_t end = end_of(missing_key - 1, 0, size);
    const std::size_t present = count_before(end);
    for (std::size_t step = worker; step < layout.steps && present != 0; step += workers)
      summary[layout.quantiles + step] = key_at_count(quantile_count(step, layout.steps, present));
    if (worker != 0) return;
    std::uint32_t found = 0;
    for (std::size_t at = 0; at < end && found < layout.most_distinct; at = end_of_run(at))
      summary[layout.distinct() + found++] = key(at);
    summary[0] = static_cast<std::uint32_t>(present);
    summary[1] = static_cast<std::uint32_t>(present >> 32);
    summary[layout.distinct_count] = found;
  }
};

/// Some columns of a matrix, each sorted, on a device.
class sorted_columns {
 public:
  virtual ~sorted_columns() = default;

  /// One summary after another.
  virtual std::vector<std::uint32_t> summarise(summary_layout layout) = 0;
  virtual std::vector<std::int64_t> count_up_to(std::span<const probe> probes) = 0;
};

}  // namespace twinfold::trees
