// One round of k-means. Sums are fixed-point integers, so the order of adding does not matter.
#pragma once
#include "twinfold/mapreduce/job.hpp"

inline constexpr int dimensions = 8;

struct alignas(16) point {
  float at[dimensions];
};

struct nearest_centre {
  static constexpr float unit = 1 << 20;

  using key = std::uint32_t;
  struct value {
    std::int64_t sums[dimensions];
    std::int64_t count;
  };

  twinfold::side_data<point> centres;

  TWINFOLD_HOST_DEVICE static float distance(const point& a, const point& b) {
    float sum = 0;
    for (int i = 0; i < dimensions; ++i) sum += (a.at[i] - b.at[i]) * (a.at[i] - b.at[i]);
    return sum;
  }

  TWINFOLD_HOST_DEVICE void map(point own, auto& emit) const {
    value share{{}, 1};
    for (int i = 0; i < dimensions; ++i) {
      if (!(own.at[i] > -1024 && own.at[i] < 1024))
        return emit.fail({}, "it is not between -1024 and 1024", "Scale the points down.");
      share.sums[i] = static_cast<std::int64_t>(own.at[i] * unit);
    }
    key nearest = 0;
    float least = distance(own, centres[0]);
    for (key centre = 1; centre < centres.size(); ++centre) {
      const float found = distance(own, centres[centre]);
      nearest = found < least ? centre : nearest;
      least = found < least ? found : least;
    }
    emit(nearest, share);
  }

  TWINFOLD_HOST_DEVICE value combine(value a, const value& b) const {
    for (int i = 0; i < dimensions; ++i) a.sums[i] += b.sums[i];
    a.count += b.count;
    return a;
  }

  static point mean_of(const value& total) {
    point mean{};
    for (int i = 0; i < dimensions; ++i)
      mean.at[i] = static_cast<float>(static_cast<double>(total.sums[i]) /
                                      static_cast<double>(total.count) / unit);
    return mean;
  }
};
