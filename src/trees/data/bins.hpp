// Training sees each value as one byte, its bin.
#pragma once
#include <cstddef>
#include <cstdint>

#include "trees/portable_math.hpp"

namespace twinfold::trees {

/// The cells of one feature in a histogram.
inline constexpr unsigned most_bins = 256;
/// Only a feature with no missing value may use this for values.
inline constexpr unsigned missing_bin = most_bins - 1;
/// Binned rows are stored in blocks of this many features.
inline constexpr unsigned block_features = 32;

struct feature_range {
  std::size_t begin = 0;
  std::size_t end = 0;

  TWINFOLD_HOST_DEVICE std::size_t size() const { return end - begin; }
};

struct feature_bins {
  /// The least value of each bin, or each one's category; from `count` on, infinity.
  float edges[most_bins];
  std::uint32_t count;
  bool is_categorical;

  /// One step of the search for the last bin that starts at or below `value`.
  TWINFOLD_HOST_DEVICE unsigned narrow(float value, unsigned bin, unsigned step) const {
    return bin + static_cast<unsigned>(value >= edges[bin + step]) * step;
  }
  /// `found` is where the search has ended.
  TWINFOLD_HOST_DEVICE std::uint8_t bin_of(float value, unsigned found) const {
    const bool has_bin = is_categorical ? edges[found] == value : !is_missing(value);
    return static_cast<std::uint8_t>(has_bin ? found : missing_bin);
  }
  TWINFOLD_HOST_DEVICE std::uint8_t bin_of(float value) const {
    unsigned bin = 0;
    for (unsigned step = most_bins / 2; step != 0; step /= 2) bin = narrow(value, bin, step);
    return bin_of(value, bin);
  }
};

struct bin_set {
  std::uint32_t words[most_bins / 32];

  TWINFOLD_HOST_DEVICE bool has(unsigned bin) const {
    return (words[bin / 32] >> bin % 32 & 1) != 0;
  }
  TWINFOLD_HOST_DEVICE void add(unsigned bin) { words[bin / 32] |= 1U << bin % 32; }
  void remove(unsigned bin) { words[bin / 32] &= ~(1U << bin % 32); }

  /// `first` and all after it.
  static bin_set from(unsigned first) {
    bin_set set = {};
    for (unsigned word = first / 32; word < most_bins / 32; ++word)
      set.words[word] = ~0U << (word == first / 32 ? first % 32 : 0);
    return set;
  }
};

}  // namespace twinfold::trees
