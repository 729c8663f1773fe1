#include "engine/sort/key_ranges.hpp"

#include <algorithm>
#include <array>

#include "columns/normalised_key.hpp"

namespace twinfold::cpu {

using namespace detail;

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

/// `index` is the number of heads below `head`.
TWINFOLD_DETAIL_INLINE std::size_t key_ranges::settle(const node& at, bytes key, word head,
                                                      std::size_t index) const {
  // With no branch, since about half of all words in a text are cuts.
  const std::size_t is_equal =
      std::size_t{at.heads[index] == head} & std::size_t{index + 1 != at.heads.size()};
  if ((is_equal & std::size_t{key_head::goes_on(order_.plain, head)}) == 0)
    return 2 * at.firsts[index] + is_equal;
  if (at.below[index] != 0) return find_in(nodes_[at.below[index]], key);
  const std::size_t cut = at.firsts[index];
  const int side = compare_keys(order_.plain, key, cuts_[cut], at.depth + key_head::step);
  return 2 * cut + (side >= 0 ? 1 : 0) + (side > 0 ? 1 : 0);
}

std::size_t key_ranges::find_in(const node& at, bytes key) const {
  if (!has_prefix_of(at, key))
    return 2 * (compare_keys(order_.plain, key, cuts_[at.firsts[0]]) < 0 ? at.firsts.front()
                                                                         : at.firsts.back());
  const word head = key_head::of(order_.plain, key, at.depth);
  std::size_t index = 0;
  for (std::size_t left = at.heads.size(); left > 1; left -= left / 2)
    index += left / 2 & (0 - std::size_t{at.heads[index + left / 2 - 1] < head});
  return settle(at, key, head, index);
}

// The searches of a batch have no branches and go in step, so each waits for its load while the
// others work.
template <class Range>
void key_ranges::find(const sized_column& keys, std::size_t count, Range* ranges) const {
  if (nodes_.empty())
    return for_each_of(keys, count, [&](std::size_t i, bytes key) {
      ranges[i] = static_cast<Range>(find_by_comparing(key));
    });

  constexpr std::size_t batch = 8;
  const node& root = nodes_[0];
  std::array<bytes, batch> waiting;
  std::array<word, batch> heads{};
  for_each_of(keys, count, [&](std::size_t i, bytes key) {
    waiting[i % batch] = key;
    if (key.size() >= root.depth) heads[i % batch] = key_head::of(order_.plain, key, root.depth);
    if (i % batch != batch - 1 && i + 1 != count) return;

    std::array<const word*, batch> found;
    found.fill(root.heads.data());
    for (std::size_t left = root.heads.size(); left > 1; left -= left / 2) {
#pragma GCC unroll 8
      for (std::size_t j = 0; j < batch; ++j)
        found[j] += left / 2 & (0 - std::size_t{found[j][left / 2 - 1] < heads[j]});
    }
    for (std::size_t j = 0; j <= i % batch; ++j)
      *ranges++ =
          static_cast<Range>(has_prefix_of(root, waiting[j])
                                 ? settle(root, waiting[j], heads[j],
                                          static_cast<std::size_t>(found[j] - root.heads.data()))
                                 : find_in(root, waiting[j]));
  });
}

template void key_ranges::find(const sized_column&, std::size_t, std::uint16_t*) const;
template void key_ranges::find(const sized_column&, std::size_t, std::uint32_t*) const;

}  // namespace twinfold::cpu
