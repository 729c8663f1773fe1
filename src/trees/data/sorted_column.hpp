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

/// Bins are cut at some of these many quantiles, of which the last is the maximum.
inline constexpr unsigned quantile_steps = 1024;

/// Quantile `step` is the least value that this many of `count` values do not exceed.
TWINFOLD_HOST_DEVICE inline std::size_t quantile_count(unsigned step, std::size_t count) {
  return (count * (step + 1) + quantile_steps - 1) / quantile_steps;
}

struct column_summary {
  std::uint64_t present;
  std::uint32_t quantiles[quantile_steps];  ///< Unset where no value is present.
  std::uint32_t distinct_count;
  std::uint32_t distinct[most_bins + 1];  ///< The first, where there are more.
};

/// Asks how many of a column's keys are at most `limit`, which is known to be from `least` to
/// `most`.
struct probe {
  std::uint32_t column;
  std::uint32_t limit;
  std::uint32_t least = 0;
  std::uint32_t most = ~std::uint32_t{0};
};

/// The lowest 32 bits of each Item are a key.
template <class Item>
struct sorted_column {
  const Item* items;
  std::size_t size;

  TWINFOLD_HOST_DEVICE std::uint32_t key(std::size_t index) const {
    return static_cast<std::uint32_t>(items[index]);
  }

  TWINFOLD_HOST_DEVICE std::size_t count_up_to(std::uint32_t limit, std::size_t least,
                                               std::size_t most) const {
    for (most = smaller(most, size); least < most;) {
      const std::size_t middle = (least + most) / 2;
      if (key(middle) <= limit)
        least = middle + 1;
      else
        most = middle;
    }
    return least;
  }

  /// The place of the next greater key. It is quick where that is near.
  TWINFOLD_HOST_DEVICE std::size_t end_of_run(std::size_t at) const {
    std::size_t step = 1;
    while (at + step < size && key(at + step) == key(at)) step *= 2;
    return count_up_to(key(at), at + step / 2 + 1, at + step);
  }

  /// `workers` share the work, each calling this with its own number.
  TWINFOLD_HOST_DEVICE void summarise(column_summary& summary, unsigned worker,
                                      unsigned workers) const {
    const std::size_t present = count_up_to(missing_key - 1, 0, size);
    for (unsigned step = worker; step < quantile_steps && present != 0; step += workers)
      summary.quantiles[step] = key(quantile_count(step, present) - 1);
    if (worker != 0) return;
    std::uint32_t found = 0;
    for (std::size_t at = 0; at < present && found <= most_bins; at = end_of_run(at))
      summary.distinct[found++] = key(at);
    summary.present = present;
    summary.distinct_count = found;
  }
};

/// Some columns of a matrix, each sorted, on a device.
class sorted_columns {
 public:
  virtual ~sorted_columns() = default;

  virtual std::vector<column_summary> summarise() = 0;
  virtual std::vector<std::int64_t> count_up_to(std::span<const probe> probes) = 0;
};

}  // namespace twinfold::trees
