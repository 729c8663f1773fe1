// Reads the entries that count a tallied column's values.
#pragma once
#include <algorithm>
#include <optional>
#include <string>

#include "query/finish/key_cells.hpp"
#include "query/finish/number_forms.hpp"

namespace twinfold::detail {

inline bool is_tally(const word* entry) {
  return entry_format::tag(entry) >= key_form::tally_tag &&
         entry_format::tag(entry) < key_form::negative_tags;
}

/// Of a tally whose tag holds its digits, the bytes that its key lacks.
inline std::optional<word> limb_in_tag(const word* entry, entry_format format) {
  if (entry_format::tag(entry) < key_form::short_tally_tag) return std::nullopt;
  const char head = *(format.key(entry).end() - sortable_number::head_size);
  const word flip = (static_cast<unsigned char>(head) >> 7) - word{1};
  const word digits = entry_format::tag(entry) - key_form::short_tally_tag;
  return __builtin_bswap64(digits * sortable_number::nine_digit_unit ^ flip);
}

inline word occurrences(const word* entry) { return *entry_format::value(entry); }

/// The size of a group's cells at the start of `key`, where each has its size in front.
inline std::size_t size_of_cells(std::string_view key, std::uint32_t key_columns) {
  std::string_view rest = key;
  for (std::uint32_t i = 0; i < key_columns; ++i) rest.remove_prefix(take_size(rest));
  return key.size() - rest.size();
}

/// The tallies of one column of one group, or as many as one range has.
struct tally_run {
  group_entries entries;
  entry_format format;
  std::size_t column;
  std::size_t prefix_size;  // Of the key before the value.

  /// The run that `rest` starts with.
  static tally_run at_front(group_entries rest, group_format format) {
    const std::string_view key = format.entries.key(rest[0]);
    std::string_view value = key.substr(size_of_cells(key, format.key_columns));
    const std::size_t column = take_size(value);
    const std::string_view prefix = key.substr(0, key.size() - value.size());
    const auto belongs = [&](const word* entry) {
      return is_tally(entry) && std::string_view(format.entries.key(entry)).starts_with(prefix);
    };
    std::size_t known = 1;
    while (2 * known <= rest.size() && belongs(rest[2 * known - 1])) known *= 2;
    const auto unsure = rest.subspan(known, std::min(known, rest.size() - known));
    const auto end = std::ranges::partition_point(unsure, belongs);
    return {{rest.begin(), end}, format.entries, column, prefix.size()};
  }

  std::string_view prefix() const { return {format.key(entries[0]).data(), prefix_size}; }
  std::string_view value_in_key(const word* entry) const {
    const bytes key = format.key(entry);
    return {key.data() + prefix_size, key.size() - prefix_size};
  }
  std::string value_of(const word* entry) const {
    std::string value(value_in_key(entry));
    if (const auto limb = limb_in_tag(entry, format))
      value.append(reinterpret_cast<const char*>(&*limb), sizeof(word));
    return value;
  }
  TWINFOLD_DETAIL_INLINE std::optional<short_sortable> short_value_of(const word* entry) const {
    const std::string_view own = value_in_key(entry);
    if (const auto limb = limb_in_tag(entry, format)) return short_sortable::of(own.data(), *limb);
    return short_sortable::of(own);
  }

  /// `total` is the sum of its occurrences.
  std::string value_at(word rank, word total) const {
    if (total == entries.size()) return value_of(entries[rank]);
    const word* const* entry = entries.data();
    for (; rank >= occurrences(*entry); ++entry) rank -= occurrences(*entry);
    return value_of(*entry);
  }
};

}  // namespace twinfold::detail
