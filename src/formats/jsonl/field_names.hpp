#pragma once
#include <algorithm>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace twinfold::jsonl {

/// A list of names that only grows. Any thread may use it.
class field_names {
 public:
  std::size_t find_or_add(std::string_view name) {
    const std::lock_guard lock(mutex_);
    const auto index = static_cast<std::size_t>(std::ranges::find(names_, name) - names_.begin());
    if (index == names_.size()) names_.emplace_back(name);
    return index;
  }

  std::vector<std::string> all() const {
    const std::lock_guard lock(mutex_);
    return names_;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> names_;
};

}  // namespace twinfold::jsonl
