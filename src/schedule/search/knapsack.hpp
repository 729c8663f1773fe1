#pragma once
#include <algorithm>
#include <vector>

namespace twinfold::detail {

/// The fractional knapsack, for bounds: the most work that some memory lets a rank move in time.
class work_knapsack {
 public:
  /// Each of `copies` ops takes `time`, and holds `size` in order to be moved.
  void add(double copies, double time, double size) {
    if (copies <= 0 || time <= 0) return;
    const item added{copies * time, copies * size};
    const auto is_denser = [](const item& a, const item& b) {
      return a.size / a.time < b.size / b.time;
    };
    items_.insert(std::ranges::upper_bound(items_, added, is_denser), added);
  }

  /// Backwards that are put off: whole while they hold `held`, or only the W while they hold
  /// `kept`.
  void add_backwards(double copies, double input_time, double weight_time, double held,
                     double kept) {
    if (kept * (input_time + weight_time) >= held * weight_time)
      return add(copies, input_time + weight_time, held);
    add(copies, weight_time, kept);
    add(copies, input_time, held - kept);
  }

  double most_time(double room) const {
    room = std::max(room, 0.0);
    double time = 0;
    for (const item& each : items_) {
      if (each.size > room) return time + each.time * (room / each.size);
      time += each.time;
      room -= each.size;
    }
    return time;
  }

  void clear() { items_.clear(); }

 private:
  struct item {
    double time;
    double size;
  };

  std::vector<item> items_;
};

}  // namespace twinfold::detail
