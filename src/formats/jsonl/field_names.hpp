#pragma once
#include <map>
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
    return places_.try_emplace(std::string(name), places_.size()).first->second;
  }

  /// Adds the names that `list` gives, unless that has been done.
  void complete_once(auto&& list) {
    std::call_once(completed_, [&] {
      for (const std::string& name : list()) find_or_add(name);
    });
  }

  std::vector<std::string> all() const {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> names(places_.size());
    for (const auto& [name, place] : places_) names[place] = name;
    return names;
  }

 private:
  mutable std::mutex mutex_;
  std::once_flag completed_;
  std::map<std::string, std::size_t> places_;
};

}  // namespace twinfold::jsonl
