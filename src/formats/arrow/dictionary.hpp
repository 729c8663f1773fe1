#pragma once
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>

namespace twinfold::arrow {

/// Numbers cells in the order that they are first seen.
class dictionary {
 public:
  std::size_t add(std::string_view cell) {
    if (const auto found = indices_.find(cell); found != indices_.end()) return found->second;
    indices_.emplace(cells_.emplace_back(cell), indices_.size());
    return cells_.size() - 1;
  }

  /// It must have been added.
  std::size_t index_of(std::string_view cell) const { return indices_.at(cell); }
  const std::deque<std::string>& cells() const { return cells_; }

 private:
  std::deque<std::string> cells_;
  std::unordered_map<std::string_view, std::size_t> indices_;
};

}  // namespace twinfold::arrow
