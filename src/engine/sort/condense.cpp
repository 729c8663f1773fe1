#include "engine/sort/condense.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/text.hpp"
#include "engine/sort/range_cuts.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

/// Holds one copy of each different entry, and nothing else of their length.
class entry_set {
 public:
  explicit entry_set(const group_set& kind) : kind_(kind) {}

  set_size size() const { return {held_.size(), words_}; }

  void add(const word* entry) {
    if (const auto same = held_.find(name_of(entry)); same != held_.end() && kind_.combine_repeat)
      return kind_.combine_repeat({same->second.data(), entry});
    const std::size_t words = kind_.format.words(entry);
    std::vector<word> copy(words + copy_slack);
    std::copy_n(entry, words, copy.data());
    const name its_name = name_of(copy.data());
    held_.emplace(its_name, std::move(copy));
    words_ += words;
  }

  condensed_entries joined() const {
    condensed_entries all{.count = held_.size()};
    all.words.reserve(words_);
    for (const auto& [its_name, copy] : held_)
      all.words.insert(all.words.end(), copy.begin(), copy.end() - copy_slack);
    return all;
  }

 private:
  using name = std::pair<std::uint32_t, std::string_view>;

  name name_of(const word* entry) const {
    return {entry_format::tag(entry), kind_.format.key(entry)};
  }

  const group_set& kind_;
  std::multimap<name, std::vector<word>> held_;
  std::size_t words_ = 0;
};

}  // namespace

condensed_entries condense(const group_set& groups, const entry_order& order,
                           const run_scope& scope) {
  if (order.condense) {
    condensed_entries made{order.condense(groups, scope)};
    for_each_entry(made.words, groups.format, [&](const word* /*entry*/) { ++made.count; });
    return made;
  }
  entry_set held(groups);
  for (word_buffer buffer; const stored_block& block : groups.blocks)
    for_each_entry(block.load(buffer), groups.format, [&](const word* entry) {
      held.add(entry);
      if (const std::size_t bytes = held.size().words * sizeof(word);
          bytes > 2 * scope.budget().longest_record())
        throw error(fmt::format("one group needs {} at once, which is over half of --memory",
                                size_text(bytes)),
                    "Raise that limit.");
    });
  return held.joined();
}

}  // namespace twinfold::detail
