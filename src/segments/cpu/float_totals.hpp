// Quicker ways to the bits of piece_totals for floats, with no branch that depends on the length of
// a short segment.
#pragma once
#include <algorithm>
#include <array>
#include <cstring>

#include "segments/cpu/prefetch.hpp"
#include "segments/number_folds.hpp"
#include "twinfold/segments/detail/cpu_fold.hpp"

namespace twinfold::detail::segmented {

/// As on the GPU, a scan restarts at each strip and segment, and a segment picks up its totals.
/// Each lane of a vector of 16 bytes, which every CPU has, scans a strip of its own.
template <class Float>
class float_sum_totals : public piece_totals<float_sum<Float>> {
 public:
  float_sum_totals(const Float* items, const tiling& tiles, const piece& part) : base(sum, items) {
    const unsigned end = tiles.place_in(part, part.last());
    is_scanned_ = part.count > 0 && part.count * longest_mean >= end - part.begin;
    if (!is_scanned_) return;
    const unsigned begin = part.begin / group * group;
    std::array<mask, shape::tile + group> heads;
    std::fill(heads.begin() + begin, heads.begin() + end / group * group + group, 0);
    with_pointer(tiles.offsets, [&, first_item = part.base](const auto* offsets) {
      heads[interleaved(part.begin)] = -1;
      for (index_t segment = part.first + 1, last = part.last(); segment < last; ++segment)
        heads[interleaved(static_cast<unsigned>(offsets[segment] - first_item))] = -1;
    });
    tails_[no_strip] = -Float{0};
    for (unsigned first = begin; first < end; first += group) {
      if (first >= part.begin && first + group <= end) {
        scan_group(items + first, &heads[first], first);
        continue;
      }
      std::array<Float, group> padded = {};
      const unsigned from = std::max(first, part.begin);
      std::copy(items + from, items + std::min(first + group, end), &padded[from - first]);
      scan_group(padded.data(), &heads[first], first);
    }
  }

  Float whole(unsigned begin, unsigned end) {
    const unsigned first = begin / strip;
    const unsigned last = (end - 1) / strip;
    if (!is_scanned_ || last - first > 4 || first / fan != last / fan) [[unlikely]]
      return base::whole(begin, end);
    const auto before = [&](unsigned back) {
      return tails_[std::min(last - first - back, no_strip - first) + first];
    };
    return ((before(4) + before(3)) + (before(2) + before(1))) + running_[interleaved(end - 1)];
  }

 private:
  using base = piece_totals<float_sum<Float>>;
  using shape = fold_shape<Float>;
  using mask = std::conditional_t<sizeof(Float) == 4, std::int32_t, std::int64_t>;
  using vector [[gnu::vector_size(16)]] = Float;
  using mask_vector [[gnu::vector_size(16)]] = mask;
  static constexpr float_sum<Float> sum = {};
  static constexpr unsigned lanes = 16 / sizeof(Float);
  static constexpr unsigned strip = shape::strip;
  static constexpr unsigned strips = 2 * lanes;  // Each vector adds while the other waits.
  static constexpr unsigned group = strips * strip;
  static constexpr unsigned longest_mean = 3 * strip;
  /// Its tail is -0, which changes no sum. A strip before a segment's first wraps around to it.
  static constexpr unsigned no_strip = shape::tile / strip;

  static unsigned interleaved(unsigned at) {
    return at / group * group + at % strip * strips + at / strip % strips;
  }

  void scan_group(const Float* items, const mask* heads, unsigned first) {
    vector sums[strips / lanes] = {-vector{}, -vector{}};
#pragma GCC unroll 4
    for (unsigned i = 0; i < strip; ++i) {
      for (unsigned half = 0; half < strips / lanes; ++half) {
        const Float* own = items + half * lanes * strip + i;
        vector next;
        if constexpr (lanes == 4)
          next = vector{own[0], own[strip], own[2 * strip], own[3 * strip]};
        else
          next = vector{own[0], own[strip]};
        const unsigned at = i * strips + half * lanes;
        const auto restarts = copy_object<mask_vector>(heads + at);
        sums[half] = same_bits<vector>((restarts & same_bits<mask_vector>(next)) |
                                       (~restarts & same_bits<mask_vector>(sums[half] + next)));
        std::memcpy(&running_[first + at], &sums[half], sizeof(vector));
      }
    }
    std::memcpy(&tails_[first / strip], sums, sizeof sums);
  }

  bool is_scanned_ = false;
  std::array<Float, shape::tile> running_;  ///< Interleaved.
  std::array<Float, no_strip + 1> tails_;
};

/// A min or max in vectors of 16 bytes, which every CPU has. An item may be taken twice, so the
/// last vectors overlap where a loop would need a remainder.
template <class Float>
class float_extreme_totals {
 public:
  float_extreme_totals(const Float* items, bool is_max) : items_(items), is_max_(is_max) {}

  Float tail(unsigned begin, unsigned end) const { return whole(begin, end); }
  open_total<Float> head(unsigned end) const { return {{}, whole(0, end)}; }
  Float whole(unsigned begin, unsigned end) const {
    const Float* items = items_ + begin;
    const Float best =
        is_max_ ? best_of(items, end - begin, [](vector a, vector b) { return a > b ? a : b; })
                : best_of(items, end - begin, [](vector a, vector b) { return a < b ? a : b; });
    // Lanes lose the order of the items, which decides between 0 and -0.
    return best == 0 ? *std::find(items, items_ + end, best) : best;
  }

 private:
  using vector [[gnu::vector_size(16)]] = Float;
  static constexpr unsigned lanes = 16 / sizeof(Float);

  static Float best_of(const Float* items, unsigned count, auto pick) {
    vector best;
    if (count < lanes) {
      for (unsigned i = 0; i < lanes; ++i) best[i] = items[std::min(i, count - 1)];
    } else {
      std::memcpy(&best, items, sizeof best);
    }
    auto nans = best != best;  // NOLINT(misc-redundant-expression)
    if (count > lanes) {
      const auto take_four = [&](auto place) {
        vector four[4];
        for (unsigned i = 0; i < 4; ++i) {
          std::memcpy(&four[i], items + place(i * lanes), sizeof best);
          nans |= four[i] != four[i];  // NOLINT(misc-redundant-expression)
        }
        best = pick(best, pick(pick(four[0], four[1]), pick(four[2], four[3])));
      };
      std::size_t at = lanes;
      for (; at + 4 * lanes < count; at += 4 * lanes) {
        prefetch_across_pages(items + at);
        take_four([&](unsigned ahead) { return at + ahead; });
      }
      take_four([&](unsigned ahead) { return std::min<std::size_t>(at + ahead, count - lanes); });
    }
    if constexpr (lanes == 4) {
      best = pick(best, vector{best[2], best[3], best[0], best[1]});
      best = pick(best, vector{best[1], best[0], best[3], best[2]});
    } else {
      best = pick(best, vector{best[1], best[0]});
    }
    const auto halves = same_bits<std::array<word, 2>>(nans);
    return (halves[0] | halves[1]) != 0 ? quiet_nan<Float> : best[0];
  }

  const Float* items_;
  bool is_max_;
};

}  // namespace twinfold::detail::segmented
