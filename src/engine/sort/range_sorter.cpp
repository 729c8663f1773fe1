// Packs the next few bytes of each key and its index into one word, sorts the words with vector
// instructions, and goes on with each run of ties. Bytes that a whole run shares are stepped over,
// so a long common prefix is read once and never sorted.
#include "engine/sort/range_sorter.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "columns/normalised_key.hpp"
#include "engine/entries.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t few_entries = 8;
constexpr std::size_t worth_a_seed = 400;
constexpr std::size_t prefetch_burst = 16;
constexpr word combined = ~word{0};  // In `order_`. No index has all its bits set.

using few_words = std::array<word, few_entries>;

std::size_t count_below(word item, const few_words& all) {
  std::size_t count = 0;
  for (const word other : all) count += other < item ? 1 : 0;
  return count;
}

}  // namespace

std::span<const word* const> range_sorter::sort(std::span<const word* const> entries,
                                                const group_set& groups, const entry_order& order) {
  const std::size_t enough = bytes_likely_to_decide(entries, order);
  bytes_per_pass_ = (64 - static_cast<std::size_t>(std::bit_width(entries.size() | 1))) / 8;
  index_mask_ = ~word{0} >> (8 * bytes_per_pass_);
  copy_in(entries, groups, order, enough);
  equal_keys_.clear();
  const tie all{0, entries.size(), 0};
  ties_.assign(order.is_before ? 0 : 1, all);
  if (order.is_before) {
    std::ranges::stable_sort(order_, order.is_before,
                             [&](word item) { return key_after(item, 0); });
    find_equal_keys(all);
  }
  break_ties();
  complete_equal_keys(enough, order);
  break_ties();
  if (groups.combine_repeat)
    for (const tie equal : equal_keys_) combine_repeats(equal, groups);

  sorted_.clear();
  for (const word item : order_)
    if (item != combined) sorted_.push_back(copy_of(item));
  return sorted_;
}

void range_sorter::break_ties() {
  while (!ties_.empty()) {
    const tie next = ties_.back();
    ties_.pop_back();
    next.end - next.begin <= few_entries ? sort_few(next) : sort_by_next_bytes(next);
  }
}

/// Where only the starts of keys were found equal, writes them whole and makes them ties again.
void range_sorter::complete_equal_keys(std::size_t enough, const entry_order& order) {
  std::erase_if(equal_keys_, [&](const tie equal) {
    const keyed_entry first = keyed_[order_[equal.begin] & index_mask_];
    if (first.key_size <= enough) return false;
    for (std::size_t i = equal.begin; i < equal.end; ++i)
      add_key(copy_of(order_[i]), SIZE_MAX, order, keyed_[order_[i] & index_mask_]);
    ties_.push_back({equal.begin, equal.end, first.key_size});
    return true;
  });
}

/// A few more than two of the keys share, since the entries of a range come in no order.
std::size_t range_sorter::bytes_likely_to_decide(std::span<const word* const> entries,
                                                 const entry_order& order) {
  if (!order.write_start || entries.size() <= few_entries) return SIZE_MAX;
  keys_.clear();
  order.write_key(entries.front(), keys_);
  const std::size_t size = keys_.size();
  order.write_key(entries.back(), keys_);
  return common_prefix(keys_.data(), keys_.data() + size, std::min(size, keys_.size() - size)) +
         sizeof(word);
}

TWINFOLD_DETAIL_INLINE void range_sorter::add_key(const word* entry, std::size_t enough,
                                                  const entry_order& order, keyed_entry& keyed) {
  const std::size_t offset = keys_.size();
  order.write_at_least(entry, enough, keys_);
  keyed = {keyed.copy_offset, offset, keys_.size() - offset};
  std::memset(keys_.extend(sizeof(word)), 0, sizeof(word));
}

void range_sorter::copy_in(std::span<const word* const> entries, const group_set& groups,
                           const entry_order& order, std::size_t enough) {
  const entry_format format = groups.format;
  copies_.clear();
  keys_.clear();
  keyed_.resize(entries.size());
  order_.resize(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const std::size_t words = format.words(entries[i]);
    // In bursts: a prefetch holds the core up until its page is found, and only neighbours overlap.
    if (i % prefetch_burst == 0)
      for (std::size_t j = i + prefetch_burst; j < std::min(i + 2 * prefetch_burst, entries.size());
           ++j)
        prefetch_entry(entries[j], words + copy_slack);
    auto* copy = reinterpret_cast<word*>(copies_.room_for((words + copy_slack) * sizeof(word)));
    copy_entry(copy, entries[i], words);
    copies_.keep_to(reinterpret_cast<char*>(copy + words));

    keyed_[i].copy_offset = copies_.size() - words * sizeof(word);
  }
  // In a loop of its own, since the shorter the one above, the more of its cache misses overlap.
  for (std::size_t i = 0; i < entries.size(); ++i) {
    order_[i] = i;
    add_key(copy_of(i), enough, order, keyed_[i]);
  }
}

word* range_sorter::copy_of(word item) const {
  return reinterpret_cast<word*>(copies_.data() + keyed_[item & index_mask_].copy_offset);
}

std::string_view range_sorter::key_after(word item, std::size_t depth) const {
  const keyed_entry& keyed = keyed_[item & index_mask_];
  depth = std::min(depth, keyed.key_size);
  return {keys_.data() + keyed.key_offset + depth, keyed.key_size - depth};
}

void range_sorter::sort_few(tie few) {
  const auto key_of = [&](word item) { return key_after(item, few.depth); };
  const std::span<word> items = std::span(order_).subspan(few.begin, few.end - few.begin);

  // The next word nearly always decides, and each item's place is then a count with no branch.
  few_words held{};
  few_words next;
  next.fill(~word{0});
  for (std::size_t i = 0; i < items.size(); ++i) {
    held[i] = items[i];
    next[i] = __builtin_bswap64(load_word(key_of(items[i]).data()));
  }
  std::array<std::size_t, few_entries> places{};
  unsigned taken = 0;
  for (std::size_t i = 0; i < items.size(); ++i) {
    places[i] = count_below(next[i], next);
    taken |= 1U << places[i];
  }
  if (taken + 1 == 1U << items.size()) {
    for (std::size_t i = 0; i < items.size(); ++i) items[places[i]] = held[i];
    return;
  }

  std::ranges::sort(items, {}, key_of);
  find_equal_keys(few);
}

void range_sorter::find_equal_keys(tie sorted) {
  const auto key_at = [&](std::size_t index) { return key_after(order_[index], sorted.depth); };
  for (std::size_t begin = sorted.begin, end = begin + 1; begin < sorted.end; begin = end++) {
    while (end < sorted.end && key_at(end) == key_at(begin)) ++end;
    if (end - begin > 1) equal_keys_.push_back({begin, end, sorted.depth});
  }
}

void range_sorter::sort_by_next_bytes(tie many) {
  const std::span<word> items = std::span(order_).subspan(many.begin, many.end - many.begin);
  const std::string_view first = key_after(items[0], many.depth);
  std::size_t shared = first.size();
  for (std::size_t i = 1; i < items.size() && shared != 0; ++i) {
    const std::string_view other = key_after(items[i], many.depth);
    shared = common_prefix(first.data(), other.data(), std::min(shared, other.size()));
  }
  // No key is the start of a longer one, so then all are equal.
  if (shared == first.size()) return equal_keys_.push_back(many);

  const std::size_t depth = many.depth + shared;
  for (word& item : items)
    item = (__builtin_bswap64(load_word(key_after(item, depth).data())) & ~index_mask_) |
           (item & index_mask_);
  sort_words(items);

  for (std::size_t begin = 0, end = 1; begin < items.size(); begin = end++) {
    while (end < items.size() && (items[end] ^ items[begin]) <= index_mask_) ++end;
    if (end - begin > 1)
      ties_.push_back({many.begin + begin, many.begin + end, depth + bytes_per_pass_});
  }
}

// Highway 1.0.3 asks the kernel for a seed in each call, which takes longer than sorting a few
// hundred words. Those get a quicksort with no branch on the data.
void range_sorter::sort_words(std::span<word> items, int splits_left) {
  if (items.size() <= few_entries) {
    few_words held;
    for (std::size_t i = 0; i < few_entries; ++i)
      held[i] = items[std::min(i, items.size() - 1)] | (0 - static_cast<word>(i >= items.size()));
    for (const word item : std::span(held).first(items.size()))
      items[count_below(item, held)] = item;
    return;
  }
  if (items.size() >= worth_a_seed || splits_left == 0)
    return sort_words_(items.data(), items.size(), hwy::SortAscending());
  const word first = items.front();
  const word middle = items[items.size() / 2];
  const word pivot = std::clamp(items.back(), std::min(first, middle), std::max(first, middle));
  std::size_t lower = 0;
  for (word& item : items) {
    const word moved = std::exchange(item, items[lower]);
    items[lower] = moved;
    lower += moved < pivot ? 1 : 0;
  }
  sort_words(items.first(lower), splits_left - 1);
  sort_words(items.subspan(lower), splits_left - 1);
}

void range_sorter::combine_repeats(tie equal, const group_set& groups) {
  std::span<word> items = std::span(order_).subspan(equal.begin, equal.end - equal.begin);
  items = {items.begin(), std::partition(items.begin(), items.end(), [&](word item) {
             return entry_format::tag(copy_of(item)) <= groups.last_combined_tag;
           })};
  if (items.size() < 2) return;
  std::ranges::sort(items, {}, [&](word item) {
    const word* entry = copy_of(item);
    return std::pair(entry_format::tag(entry), std::string_view(groups.format.key(entry)));
  });
  word* first = copy_of(items[0]);
  for (word& item : items.subspan(1)) {
    word* next = copy_of(item);
    if (groups.format.same_key(first, next)) {
      groups.combine_repeat({first, next});
      item = combined;
    } else {
      first = next;
    }
  }
}

}  // namespace twinfold::detail
