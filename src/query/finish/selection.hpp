// Selection: the values that a sort would put at two neighbouring ranks.
#pragma once
#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "query/finish/group_view.hpp"

namespace twinfold::detail {

/// `above` is `below` or one more. Both calls spoil `values`.
std::pair<std::int64_t, std::int64_t> select_in_memory(std::span<std::int64_t> values,
                                                       std::size_t below, std::size_t above);

template <class Value>
std::pair<Value, Value> select_in_memory(std::span<Value> values, std::size_t below,
                                         std::size_t above) {
  const auto low = values.begin() + static_cast<std::ptrdiff_t>(below);
  std::nth_element(values.begin(), low, values.end());
  return {*low, above == below ? *low : *std::min_element(low + 1, values.end())};
}

/// Floyd and Rivest's selection, for more values than memory holds. A sample gives two values that
/// very likely enclose the rank, a pass counts what lies around them, and the search goes on with
/// the part that has the rank, until that fits.
template <class Value, class Loader>
class external_selection {
 public:
  external_selection(const group_entries& group, Loader load, word count)
      : group_(group), load_(load), inside_(count) {}

  /// The value at `rank`, and the next one where it came to light on the way.
  std::pair<Value, std::optional<Value>> select(word rank) {
    for (;;) {
      std::vector<Value> sample = sample_inside();
      const word wanted = rank - before_;
      if (inside_ <= capacity_) {
        const bool has_next = wanted + 1 < inside_;
        const auto [found, next] =
            select_in_memory(std::span(sample), wanted, wanted + (has_next ? 1 : 0));
        return {found, has_next ? std::optional(next) : std::nullopt};
      }
      if (sample.empty()) continue;
      std::sort(sample.begin(), sample.end());
      const auto size = static_cast<double>(sample.size());
      const auto near = [&](double deviations) {
        const double place = size * static_cast<double>(wanted) / static_cast<double>(inside_);
        return sample[static_cast<std::size_t>(
            std::clamp(place + deviations * std::sqrt(size), 0.0, size - 1))];
      };
      const Value low = near(-2);
      const Value high = near(2);
      const auto counts = count_around(low, high);
      std::size_t part = 0;
      for (; rank - before_ >= counts[part]; ++part) before_ += counts[part];
      inside_ = counts[part];
      if (part % 2 != 0) {
        const Value& found = part == 1 ? low : high;
        return {found, rank + 1 - before_ < inside_ ? std::optional(found) : std::nullopt};
      }
      if (part != 0) floor_ = part == 2 ? low : high;
      if (part != 4) ceiling_ = part == 2 ? high : low;
    }
  }

 private:
  struct alignas(64) worker_state {
    std::vector<Value> loaded;
    std::vector<Value> kept;
    std::array<word, 5> counts = {};
    word to_skip = 0;
  };

  std::vector<worker_state> visit_inside(auto&& visit) const {
    std::vector<worker_state> workers(group_.scope().threads().size());
    group_.share_attachments([&](std::size_t worker_index, attachment found) {
      worker_state& own = workers[worker_index];
      own.loaded.clear();
      load_(found, own.loaded);
      for (const Value& value : own.loaded)
        if ((!floor_ || *floor_ < value) && (!ceiling_ || value < *ceiling_)) visit(own, value);
    });
    return workers;
  }

  /// All of them, where they fit.
  std::vector<Value> sample_inside() const {
    constexpr word largest_sample = 64 << 10;
    const word step = inside_ <= capacity_ ? 1 : inside_ / std::min(capacity_ / 2, largest_sample);
    std::vector<Value> all;
    for (worker_state& each : visit_inside([step](worker_state&own, const Value&value) {
           if (own.to_skip-- != 0) return;
           own.kept.push_back(value);
           own.to_skip = step == 1 ? 0 : random_seed() % (2 * step);
         }))
      all.insert(all.end(), each.kept.begin(), each.kept.end());
    return all;
  }

  /// Those below `low`, equal to it, between the two, equal to `high`, and above it.
  std::array<word, 5> count_around(const Value& low, const Value& high) const {
    std::array<word, 5> counts = {};
    for (const worker_state& each : visit_inside([&](worker_state&own, const Value&value) {
           ++own.counts[low < value   ? 2 + (value < high   ? 0
                                             : high < value ? 2
                                                            : 1)
                        : value < low ? 0
                                      : 1];
         }))
      for (std::size_t part = 0; part < counts.size(); ++part) counts[part] += each.counts[part];
    return counts;
  }

  const group_entries& group_;
  Loader load_;
  const word capacity_ =
      group_.scope().budget().scratch_per_thread() / (std::is_integral_v<Value> ? 32 : 512);
  // The search is among the `inside_` values between these two, and `before_` are below those.
  std::optional<Value> floor_;
  std::optional<Value> ceiling_;
  word inside_;
  word before_ = 0;
};

/// Among the `count` values that load(attachment, values) appends for a group's attachments.
template <class Value, class Loader>
std::pair<Value, Value> select_neighbours(const group_entries& group, Loader load, word count,
                                          word below, word above, std::vector<Value>& space) {
  if (!group.is_large()) {
    space.clear();
    group.for_each_attachment([&](attachment found) { load(found, space); });
    return select_in_memory(std::span(space), below, above);
  }
  const auto select = [&](word rank) {
    return external_selection<Value, Loader>(group, load, count).select(rank);
  };
  const auto [low, next] = select(below);
  return {low, above == below ? low : next ? *next : select(above).first};
}

}  // namespace twinfold::detail
