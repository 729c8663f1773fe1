#include "engine/sort/key_ranges.hpp"

#include <algorithm>
#include <array>

#include "columns/normalised_key.hpp"

namespace twinfold::cpu {

using namespace detail;

constexpr std::size_t keys_in_step = 8;

key_ranges::key_ranges(std::span<const bytes> cuts, const key_order& order) : order_(order) {
  for (const bytes cut : cuts) text_ += cut;
  text_.append(text_padding, '\0');
  for (const char* next = text_.data(); const bytes cut : cuts) {
    cuts_.emplace_back(next, cut.size());
    next += cut.size();
  }
  if (order.by_job == nullptr && !cuts.empty()) add_node(0, cuts.size());
}

std::uint32_t key_ranges::add_node(std::size_t first, std::size_t end) {
  const auto index = static_cast<std::uint32_t>(nodes_.size());
  nodes_.emplace_back();
  node made;
  if (const bytes low = cuts_[first], high = cuts_[end - 1]; order_.plain == plain_order::by_bytes)
    made.depth = common_prefix(low.data(), high.data(), std::min(low.size(), high.size()));
  const auto head_of = [&](std::size_t i) {
    return key_head::of(order_.plain, cuts_[i], made.depth);
  };
  for (std::size_t begin = first, next = first + 1; begin < end; begin = next++) {
    while (next < end && head_of(next) == head_of(begin)) ++next;
    made.heads.push_back(head_of(begin));
    made.firsts.push_back(static_cast<std::uint32_t>(begin));
    made.below.push_back(next - begin > 1 ? add_node(begin, next) : 0);
  }
  made.heads.push_back(~word{0});
  made.firsts.push_back(static_cast<std::uint32_t>(end));
  nodes_[index] = std::move(made);
  return index;
}

std::size_t key_ranges::find_by_comparing(bytes key) const {
  std::size_t first = 0;
  std::size_t end = cuts_.size();
  while (first < end) {
    const std::size_t middle = (first + end) / 2;
    const int side = order_.compare(key, cuts_[middle]);
    if (side == 0) return 2 * middle + 1;
    side < 0 ? end = middle : first = middle + 1;
  }
  return 2 * first;
}

TWINFOLD_DETAIL_INLINE bool key_ranges::has_prefix_of(const node& at, bytes key) const {
  return at.depth == 0 ||
         (key.size() >= at.depth &&
          common_prefix(key.data(), cuts_[at.firsts[0]].data(), at.depth) == at.depth);
}

struct key_ranges::search {
  const node* at;
  bytes key;
  word head;
  std::size_t place;  // Among the keys that were asked for.
  std::size_t range = 0;
};

/// `index` is the number of heads below the key's. Returns false where it moves on to a lower node.
TWINFOLD_DETAIL_INLINE bool key_ranges::settle(search& asked, std::size_t index) const {
  const node& at = *asked.at;
  if (!has_prefix_of(at, asked.key)) {
    const bool is_below = compare_keys(order_.plain, asked.key, cuts_[at.firsts[0]]) < 0;
    asked.range = 2 * (is_below ? at.firsts.front() : at.firsts.back());
    return true;
  }
  // With no branch, since about half of all words in a text are cuts.
  const std::size_t is_equal =
      std::size_t{at.heads[index] == asked.head} & std::size_t{index + 1 != at.heads.size()};
  const std::size_t cut = at.firsts[index];
  asked.range = 2 * cut + is_equal;
  if ((is_equal & std::size_t{key_head::goes_on(order_.plain, asked.head)}) == 0) return true;
  if (at.below[index] != 0) {
    asked.at = &nodes_[at.below[index]];
    return false;
  }
  const int side = compare_keys(order_.plain, asked.key, cuts_[cut], at.depth + key_head::step);
  asked.range = 2 * cut + (side >= 0 ? 1 : 0) + (side > 0 ? 1 : 0);
  return true;
}

/// Returns how many are still open, which it moves to the front.
std::size_t key_ranges::search_one_level(std::span<search> open, auto* ranges) const {
  std::array<const word*, keys_in_step> found;
  std::array<std::size_t, keys_in_step> left;
  std::size_t most_left = 0;
  for (std::size_t i = 0; i < open.size(); ++i) {
    const node& at = *open[i].at;
    if (open[i].key.size() >= at.depth)
      open[i].head = key_head::of(order_.plain, open[i].key, at.depth);
    found[i] = at.heads.data();
    most_left = std::max(most_left, left[i] = at.heads.size());
  }
  for (; most_left > 1; most_left -= most_left / 2) {
    for (std::size_t i = 0; i < open.size(); ++i) {
      const std::size_t half = left[i] / 2;
      found[i] += half & (0 - std::size_t{found[i][half - (half != 0 ? 1 : 0)] < open[i].head});
      left[i] -= half;
    }
  }
  std::size_t kept = 0;
  for (std::size_t i = 0; i < open.size(); ++i) {
    if (settle(open[i], static_cast<std::size_t>(found[i] - open[i].at->heads.data())))
      ranges[open[i].place] = static_cast<std::remove_pointer_t<decltype(ranges)>>(open[i].range);
    else
      open[kept++] = open[i];
  }
  return kept;
}

// The searches of a batch have no branches and go in step, so each waits for its load while the
// others work.
template <class Range>
void key_ranges::find(const sized_column& keys, std::size_t count, Range* ranges) const {
  if (nodes_.empty())
    return for_each_of(keys, count, [&](std::size_t i, bytes key) {
      ranges[i] = static_cast<Range>(find_by_comparing(key));
    });

  const node& root = nodes_[0];
  std::array<bytes, keys_in_step> waiting;
  std::array<word, keys_in_step> heads{};
  std::array<search, keys_in_step> below;
  for_each_of(keys, count, [&](std::size_t i, bytes key) {
    waiting[i % keys_in_step] = key;
    if (key.size() >= root.depth)
      heads[i % keys_in_step] = key_head::of(order_.plain, key, root.depth);
    if (i % keys_in_step != keys_in_step - 1 && i + 1 != count) return;

    std::array<const word*, keys_in_step> found;
    found.fill(root.heads.data());
    for (std::size_t left = root.heads.size(); left > 1; left -= left / 2) {
#pragma GCC unroll 8
      for (std::size_t j = 0; j < keys_in_step; ++j)
        found[j] += left / 2 & (0 - std::size_t{found[j][left / 2 - 1] < heads[j]});
    }
    std::size_t open = 0;
    for (std::size_t j = 0, first = i - i % keys_in_step; first + j <= i; ++j) {
      search asked{&root, waiting[j], heads[j], first + j};
      if (settle(asked, static_cast<std::size_t>(found[j] - root.heads.data())))
        ranges[asked.place] = static_cast<Range>(asked.range);
      else
        below[open++] = asked;
    }
    while (open != 0) open = search_one_level(std::span(below).first(open), ranges);
  });
}

template void key_ranges::find(const sized_column&, std::size_t, std::uint16_t*) const;
template void key_ranges::find(const sized_column&, std::size_t, std::uint32_t*) const;

}  // namespace twinfold::cpu
