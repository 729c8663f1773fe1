#pragma once
#include <algorithm>
#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "core/threads.hpp"

namespace twinfold::detail {

/// Keeps the first `limit` of the items offered, in the order of their `<`, which must be total.
template <class Item>
class first_items {
 public:
  explicit first_items(std::uint64_t limit) : limit_(limit) {}

  void offer(Item item) {
    if (limit_ == 0 || (worst_kept_ && !(item < *worst_kept_))) return;
    items_.push_back(std::move(item));
    if (items_.size() / 2 > limit_) prune();
  }

  std::vector<Item> take() {
    if (items_.size() > limit_) prune();
    return std::move(items_);
  }

 private:
  void prune() {
    const auto last = items_.begin() + static_cast<std::ptrdiff_t>(limit_ - 1);
    std::nth_element(items_.begin(), last, items_.end());
    items_.erase(last + 1, items_.end());
    worst_kept_ = items_.back();
  }

  std::uint64_t limit_;
  std::vector<Item> items_;
  std::optional<Item> worst_kept_;
};

/// The first `limit`, in order, of what search(0, found) ... search(tasks - 1, found) offer.
template <class Item>
std::vector<Item> best_of(std::uint64_t limit, thread_pool& threads, std::size_t tasks,
                          auto&& search) {
  first_items<Item> overall(limit);
  std::mutex mutex;
  threads.for_each(tasks, [&](std::size_t task) {
    first_items<Item> found(limit);
    search(task, found);
    const std::lock_guard lock(mutex);
    for (Item& item : found.take()) overall.offer(std::move(item));
  });
  std::vector<Item> best = overall.take();
  std::sort(best.begin(), best.end());
  return best;
}

}  // namespace twinfold::detail
