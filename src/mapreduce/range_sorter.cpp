// Packs the next few bytes of each key and its index into one word, sorts the words with vector
// instructions, and goes on with each run of ties. Bytes that a whole run shares are stepped over,
// so a long common prefix is read once and never sorted.
#include "mapreduce/range_sorter.hpp"

#include <algorithm>
#include <bit>

namespace twinfold::detail {
namespace {

constexpr std::size_t few_entries = 6;
constexpr std::size_t prefetch_distance = 16;

/// Both must be followed by a readable word.
std::size_t common_prefix(const char* a, const char* b, std::size_t most) {
  for (std::size_t at = 0; at < most; at += sizeof(word))
    if (const word difference = load_word(a + at) ^ load_word(b + at))
      return std::min(most, at + lowest_set_bit(difference) / 8);
  return most;
}

}  // namespace

void range_sorter::sort(std::span<const word*> entries, const sort_key_writer& write_key) {
  keys_.clear();
  keyed_.resize(entries.size());
  order_.resize(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const word* ahead = entries[std::min(i + prefetch_distance, entries.size() - 1)];
    __builtin_prefetch(ahead);
    __builtin_prefetch(ahead + 8);
    __builtin_prefetch(ahead + 12);
    const std::size_t offset = keys_.size();
    write_key(entries[i], keys_);
    keyed_[i] = {entries[i], offset, keys_.size() - offset};
    std::memset(keys_.extend(sizeof(word)), 0, sizeof(word));
    order_[i] = i;
  }

  bytes_per_pass_ = (64 - static_cast<std::size_t>(std::bit_width(entries.size() | 1))) / 8;
  index_mask_ = ~word{0} >> (8 * bytes_per_pass_);
  ties_.assign(1, {0, entries.size(), 0});
  while (!ties_.empty()) {
    const tie next = ties_.back();
    ties_.pop_back();
    next.end - next.begin <= few_entries ? sort_few(next) : sort_by_next_bytes(next);
  }
  for (std::size_t i = 0; i < entries.size(); ++i)
    entries[i] = keyed_[order_[i] & index_mask_].entry;
}

std::string_view range_sorter::key_after(word item, std::size_t depth) const {
  const keyed_entry& keyed = keyed_[item & index_mask_];
  depth = std::min(depth, keyed.key_size);
  return {keys_.data() + keyed.key_offset + depth, keyed.key_size - depth};
}

void range_sorter::sort_few(tie few) {
  std::ranges::sort(std::span(order_).subspan(few.begin, few.end - few.begin), {},
                    [&](word item) { return key_after(item, few.depth); });
}

void range_sorter::sort_by_next_bytes(tie many) {
  const std::span<word> items = std::span(order_).subspan(many.begin, many.end - many.begin);
  const std::string_view first = key_after(items[0], many.depth);
  std::size_t shared = first.size();
  for (std::size_t i = 1; i < items.size() && shared != 0; ++i) {
    const std::string_view other = key_after(items[i], many.depth);
    shared = common_prefix(first.data(), other.data(), std::min(shared, other.size()));
  }
  if (shared == first.size()) return;  // No key is the start of a longer one, so all are equal.

  const std::size_t depth = many.depth + shared;
  for (word& item : items)
    item = (__builtin_bswap64(load_word(key_after(item, depth).data())) & ~index_mask_) |
           (item & index_mask_);
  sort_words_(items.data(), items.size(), hwy::SortAscending());

  for (std::size_t begin = 0, end = 1; begin < items.size(); begin = end++) {
    while (end < items.size() && (items[end] ^ items[begin]) <= index_mask_) ++end;
    if (end - begin > 1)
      ties_.push_back({many.begin + begin, many.begin + end, depth + bytes_per_pass_});
  }
}

}  // namespace twinfold::detail
