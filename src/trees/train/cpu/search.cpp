#include "trees/train/cpu/search.hpp"

#include <algorithm>
#include <numeric>
#include <span>

namespace twinfold::trees {
namespace {

/// Covers the rounding in which `is_below` differs from the score.
constexpr double leeway = 1 - 1e-14;
constexpr unsigned run_bins = 16;
/// Fewer cuts are tried sooner than bounded.
constexpr unsigned least_run_bins = 5;

class column_search {
 public:
  column_search(const sums* cells, std::uint32_t index, const binned_column& column,
                const split_rules& rules, leaf_range range, found_split& found)
      : cells_(cells),
        index_(index),
        column_(column),
        rules_(rules),
        range_(range),
        total_(found.total),
        missing_(column.has_missing ? cells[column.count] : sums{}),
        bar_(found.best.score * leeway),
        found_(found) {}

  void search_numbers() {
    scan(cells_, 0, column_.cuts(), {});
    if (found_.best.column != index_) return;
    found_.place_missing(!missing_.is_zero(), 0, rules_);
    found_.listed_bins.clear();
  }

  void search_categories() {
    std::vector<std::pair<double, std::uint32_t>> order;
    order.reserve(column_.count);
    for (std::uint32_t bin = 0; bin < column_.count; ++bin)
      if (!cells_[bin].is_zero()) order.emplace_back(sort_key(cells_[bin]), bin);
    const auto present = static_cast<std::uint32_t>(order.size());
    const bool is_one_hot = rules_.is_one_hot(column_);
    if (is_wide() && !is_one_hot) picked_from_ = present;
    // Of many categories, only the first and the last few need their order.
    const bool has_middle = !is_one_hot && present > 2 * rules_.max_cat_threshold;
    const std::uint32_t head = has_middle ? rules_.max_cat_threshold : present;
    const std::uint32_t tail = has_middle ? present - head : present;
    if (has_middle) {
      std::nth_element(order.begin(), order.begin() + head, order.end());
      std::nth_element(order.begin() + head, order.begin() + tail, order.end());
    }
    std::sort(order.begin(), order.begin() + head);
    std::sort(order.begin() + tail, order.end());
    std::vector<sums> ordered(present);
    std::ranges::transform(order, ordered.begin(), [&](auto each) { return cells_[each.second]; });

    if (is_one_hot) {
      for (std::uint32_t position = 0; position <= present; ++position)
        try_both_ways(position == 0 ? sums{} : ordered[position - 1], position);
    } else {
      scan(ordered.data(), 0, std::min(head + 1, present), {});
      scan(ordered.data(), tail, present,
           std::accumulate(ordered.begin(), ordered.begin() + tail, sums{}));
    }
    if (found_.best.column != index_) return;
    found_.place_missing(!missing_.is_zero(), is_one_hot ? 0 : present, rules_);
    found_.listed_bins.clear();
    for (std::uint32_t i = 0; i < present; ++i)
      if (found_.lists(i, is_one_hot)) found_.listed_bins.push_back(order[i].second);
  }

 private:
  /// Whether a cut surely scores less than the best so far. It needs no division.
  bool is_below(sums low) const {
    const auto low_g = static_cast<double>(low.g);
    const auto high_g = static_cast<double>(total_.g - low.g);
    const double low_h = static_cast<double>(low.h) + rules_.l2;
    const double high_h = static_cast<double>(total_.h - low.h) + rules_.l2;
    return low_g * low_g * high_h + high_g * high_g * low_h < bar_ * (low_h * high_h);
  }

  /// The score is convex in the low side's sums, so it is highest at a corner of their box.
  bool is_box_below(sums least, sums most) const {
    return (int{is_below(least)} & int{is_below(most)} & int{is_below({least.g, most.h})} &
            int{is_below({most.g, least.h})}) != 0;
  }

  bool is_wide() const { return column_.count >= byte_bins; }

  /// In a wide column a category's mean is drawn towards the node's, so that rare ones do not take
  /// both ends of the order by chance.
  double sort_key(sums category) const {
    if (!is_wide()) return rules_.step(category);
    const auto h = static_cast<double>(category.h);
    const double expected = static_cast<double>(total_.g) / static_cast<double>(total_.h) * h;
    return (static_cast<double>(category.g) - expected) / (h + rules_.category_smoothing);
  }

  /// The best m of n categories that are all noise gain more than m ln(n / m) variances, which is
  /// about the log of the number of such sets. Unless that is taken off, ids win most splits.
  double gain_by_chance(std::uint32_t position) const {
    if (picked_from_ == 0 || position == 0) return 0;
    const double picked = std::min(position, picked_from_ - position);
    return rules_.gradient_variance * picked * portable_log(picked_from_ / picked);
  }

  TWINFOLD_DETAIL_INLINE void try_cut(sums low, std::uint32_t place) {
    if (is_below(low) || !rules_.allows(low, total_ - low)) return;
    const cut here{
        rules_.score(low, total_ - low, range_, column_.direction) - gain_by_chance(place / 2),
        index_, place};
    if (!here.beats(found_.best)) return;
    found_.best = here;
    found_.low = low;
    bar_ = here.score * leeway;
  }

  TWINFOLD_DETAIL_INLINE void try_both_ways(sums low, std::uint32_t position) {
    try_cut(low, 2 * position);
    if (!missing_.is_zero()) try_cut(low + missing_, 2 * position + 1);
  }

  /// Tries the positions up to `end`, of which the first has `low` before it. Runs of cuts are
  /// passed over where their bound falls short.
  void scan(const sums* cells, std::uint32_t position, std::uint32_t end, sums low) {
    while (position < end) {
      const std::uint32_t count = std::min(run_bins, end - position);
      if (count >= least_run_bins) {
        sums after = low;
        std::int64_t least = low.g;
        std::int64_t most = low.g;
        const auto pass = [&](auto run) {
#pragma GCC unroll 16
          for (const sums cell : run) {
            after = after + cell;
            least = std::min(least, after.g);
            most = std::max(most, after.g);
          }
        };
        count == run_bins ? pass(std::span<const sums, run_bins>(cells + position, run_bins))
                          : pass(std::span(cells + position, count));
        const sums first{least, low.h};
        const sums last{most, after.h};
        if (is_box_below(first, last) &&
            (missing_.is_zero() || is_box_below(first + missing_, last + missing_))) {
          low = after;
          position += count;
          continue;
        }
      }
      for (const std::uint32_t stop = position + count; position < stop; ++position) {
        try_both_ways(low, position);
        low = low + cells[position];
      }
    }
  }

  const sums* cells_;
  std::uint32_t index_;
  binned_column column_;
  split_rules rules_;
  leaf_range range_;
  sums total_;
  sums missing_;
  double bar_;
  std::uint32_t picked_from_ = 0;  // The categories present, in a wide column.
  found_split& found_;
};

}  // namespace

void search_column(const sums* cells, std::uint32_t index, const binned_column& column,
                   const split_rules& rules, leaf_range range, found_split& found) {
  if (found.best.column == cut::none) {
    found.total = std::accumulate(cells, cells + column.cells(), sums{});
    found.best = cut::of_whole_node(rules, found.total, range);
  }
  const std::int64_t missing_weight = column.has_missing ? cells[column.count].h : 0;
  if (std::min(found.total.h / 2, found.total.h - missing_weight) < rules.least_hessian) return;
  column_search search(cells, index, column, rules, range, found);
  column.is_categorical ? search.search_categories() : search.search_numbers();
}

}  // namespace twinfold::trees
