// The totals of the segments in one tile, with the bits of tile_folder. Floats have quicker ways,
// which take no branch that depends on a short segment's length.
#pragma once
#include <algorithm>
#include <array>
#include <cstring>

#include "segments/number_folds.hpp"
#include "twinfold/segments/detail/cpu_fold.hpp"

namespace twinfold::detail::segmented {

/// A fold over items that have been widened already.
template <class Fold>
struct of_totals {
  using item = typename Fold::total;
  using total = typename Fold::total;
  static constexpr bool any_order = Fold::any_order;

  total widen(total value) const { return value; }
  total combine(total a, total b) const { return fold.combine(a, b); }

  Fold fold;
};

/// Places count from the tile's first item.
template <class Fold>
class tile_totals {
 public:
  using total = typename Fold::total;

  tile_totals(const Fold& fold, const total* items) : fold_{fold}, folder_(fold_, items) {}

  /// Comes before `whole`, for the segments that end in a piece, and their items up to `end`.
  void prepare(const tiling& /*tiles*/, const piece& /*part*/, unsigned /*end*/) {}

  total tail(unsigned begin, unsigned end) { return folder_.tail(begin, end); }
  total head(const maybe<total>& carried, unsigned end) { return folder_.reduce(carried, 0, end); }
  total whole(unsigned begin, unsigned end) { return folder_.reduce({}, begin, end); }

 private:
  of_totals<Fold> fold_;
  tile_folder<of_totals<Fold>> folder_;
};

/// As on the GPU, a scan restarts at each strip and segment, and a segment picks up its totals.
template <class Float>
class float_sum_totals : public tile_totals<float_sum<Float>> {
 public:
  float_sum_totals(const auto& /*fold*/, const Float* items) : base({}, items), items_(items) {}

  void prepare(const tiling& tiles, const piece& part, unsigned end) {
    is_scanned_ = part.count * longest_mean >= end - part.begin;
    if (!is_scanned_) return;
    std::array<std::uint8_t, shape::tile + 1> is_head;
    std::fill_n(is_head.begin(), end + 1, 0);
    with_pointer(tiles.offsets, [&](const auto* offsets) {
      for (index_t segment = part.first + 1; segment < part.last(); ++segment)
        is_head[offsets[segment] - part.base] = 1;
    });
    const auto scan_strip = [&](unsigned first, unsigned stop) {
      Float sum = running_[first] = items_[first];
      for (unsigned at = first + 1; at < stop; ++at)
        running_[at] = sum = unless(is_head[at], sum) + items_[at];
    };
    unsigned at = part.begin;
    const unsigned aligned = std::min(at / strip * strip + strip, end);
    if (at < end) scan_strip(at, aligned);
    for (at = aligned; at + strip <= end; at += strip) scan_strip(at, at + strip);
    if (at < end) scan_strip(at, end);
  }

  Float whole(unsigned begin, unsigned end) {
    const unsigned first = begin / strip;
    const unsigned last = (end - 1) / strip;
    if (!is_scanned_ || last - first > 4 || first / fan != last / fan) return base::whole(begin, end);
    // The total of the strip that is `back` before the last, or -0, which changes no sum.
    const auto before = [&](unsigned back) {
      const bool is_outside = last - first < back;
      return unless(is_outside, running_[is_outside ? begin : (last - back) * strip + strip - 1]);
    };
    return ((before(4) + before(3)) + (before(2) + before(1))) + running_[end - 1];
  }

 private:
  using base = tile_totals<float_sum<Float>>;
  using shape = fold_shape<Float>;
  static constexpr unsigned strip = shape::strip;
  static constexpr unsigned longest_mean = 3 * strip;

  static Float unless(bool is_dropped, Float value) {
    using vector [[gnu::vector_size(16)]] = std::conditional_t<sizeof(Float) == 4, int, long>;
    using floats [[gnu::vector_size(16)]] = Float;
    static constexpr vector keeps[] = {{-1}, {0}};
    static constexpr floats zeros[] = {{0}, {-Float{0}}};
    return same_bits<floats>((same_bits<vector>(floats{value}) & keeps[is_dropped]) |
                             same_bits<vector>(zeros[is_dropped]))[0];
  }

  const Float* items_;
  bool is_scanned_ = false;
  std::array<Float, shape::tile> running_;
};

/// A min or max in vectors of 16 bytes, which every CPU has. An item may be taken twice, so the last
/// vectors overlap where a loop would need a remainder.
template <class Float>
class float_extreme_totals {
 public:
  float_extreme_totals(const auto& fold, const Float* items)
      : fold_{{}, fold.is_max}, items_(items) {}

  void prepare(const tiling& /*tiles*/, const piece& /*part*/, unsigned /*end*/) {}

  Float tail(unsigned begin, unsigned end) const { return whole(begin, end); }
  Float head(const maybe<Float>& carried, unsigned end) const {
    return after(fold_, carried, whole(0, end));
  }
  Float whole(unsigned begin, unsigned end) const {
    const Float* items = items_ + begin;
    const Float best =
        fold_.is_max ? best_of(items, end - begin, [](vector a, vector b) { return a > b ? a : b; })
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
        __builtin_prefetch(items + at + 512);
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

  float_extreme<Float> fold_;
  const Float* items_;
};

/// The quickest of the three for a fold.
template <class Fold, class Total = typename Fold::total>
using totals_for = std::conditional_t<
    !std::is_floating_point_v<Total>, tile_totals<Fold>,
    std::conditional_t<Fold::any_order, float_extreme_totals<Total>, float_sum_totals<Total>>>;

}  // namespace twinfold::detail::segmented
