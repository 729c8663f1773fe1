// What each key of the objects stands for. Lines mostly repeat the keys of the one before, so each
// key remembers which came after it, and finding the next is one comparison.
#pragma once
#include <cstring>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>

#include "twinfold/core/detail/bits.hpp"

namespace twinfold::jsonl {

struct key {
  static constexpr std::size_t no_cell = ~std::size_t{0};

  /// `text` has 8 readable bytes at least.
  bool starts(const char* text, const char* text_end) const {
    if ((detail::copy_object<detail::word>(text) & head_mask) != head) return false;
    return written.size() <= sizeof head || std::string_view(text, text_end).starts_with(written);
  }

  detail::word head = 1;  ///< Of `written`. By default it matches nothing.
  detail::word head_mask = 0;
  key* next = this;   ///< In the last object that had it.
  key* first = this;  ///< In the last object that was its value.
  std::size_t cell = no_cell;
  bool leads_to_wanted = false;
  bool was_met = false;
  std::string written;  ///< With its escapes and its closing quote.
  std::string path;
  std::unordered_map<std::string_view, key*> children;
};

class key_tree {
 public:
  /// `cells` has the place of each wanted path.
  explicit key_tree(std::map<std::string, std::size_t> cells) : cells_(std::move(cells)) {
    clear();
  }

  key& root() { return keys_.front(); }
  /// Matches no text.
  key& none() { return root(); }
  std::size_t size() const { return keys_.size(); }

  void clear() {
    keys_.clear();
    keys_.emplace_back();
  }

  /// The child of `parent` that starts `text`. `unescape` turns such text into a name.
  key& find(key& parent, const char* text, auto&& unescape) {
    std::size_t size = 0;
    while (text[size] != '"') size += text[size] == '\\' ? 2 : 1;
    const std::string_view written(text, size + 1);
    const auto known = parent.children.find(written);
    return known != parent.children.end() ? *known->second
                                          : add(parent, written, unescape(written.substr(0, size)));
  }

 private:
  key& add(key& parent, std::string_view written, std::string_view name) {
    key& added = keys_.emplace_back();
    added.next = added.first = &none();
    added.written = written;
    const std::size_t head_size = std::min(written.size(), sizeof added.head);
    added.head = 0;
    std::memcpy(&added.head, written.data(), head_size);
    std::memset(&added.head_mask, 0xFF, head_size);

    added.path = &parent == &root() ? std::string(name) : parent.path + '.' + std::string(name);
    if (const auto wanted = cells_.find(added.path); wanted != cells_.end())
      added.cell = wanted->second;
    const std::string stem = added.path + '.';
    const auto below = cells_.lower_bound(stem);
    added.leads_to_wanted = below != cells_.end() && below->first.starts_with(stem);
    parent.children.emplace(added.written, &added);
    return added;
  }

  std::map<std::string, std::size_t> cells_;
  std::deque<key> keys_;
};

}  // namespace twinfold::jsonl
