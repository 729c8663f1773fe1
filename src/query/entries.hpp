// The entries of `group`. Each starts with a group key, and its tag says what else it has:
//
// - A *state*, whose numbers are at the home scale, or at the one that the tag gives. Partitions
//   merge those with one key and tag.
// - An *attachment* after the key: what fits no state, such as a run of collected values. These are
//   not merged, and meet their group when the entries are sorted.
// - A finished *row* after the key: a cell for each aggregate, and then the cells' texts.
#pragma once
#include <span>

#include "columns/result_cell.hpp"
#include "twinfold/mapreduce/detail/entry.hpp"

namespace twinfold::detail {

struct entry_tag {
  /// States that only count the numbers which are infinite, or in an attachment.
  static constexpr std::uint32_t above_all = 1 << 16, below_all = above_all + 1,
                                 too_long = above_all + 2;
  /// These two come with the size of the group key.
  static constexpr std::uint32_t attachment = 1U << 30, row = 2U << 30, size_mask = attachment - 1;

  static std::uint32_t of_scale(int scale) {
    return static_cast<std::uint16_t>(scale - home_scale);
  }
  static int scale_of(std::uint32_t tag) { return static_cast<std::int16_t>(tag) + home_scale; }
  static bool has_scale(std::uint32_t tag) { return tag < above_all; }

  TWINFOLD_HOST_DEVICE static bool is_state(std::uint32_t tag) { return tag < attachment; }
  static bool is_attachment(std::uint32_t tag) { return (tag & attachment) != 0; }
  static bool is_row(std::uint32_t tag) { return tag >= row; }
};

TWINFOLD_HOST_DEVICE inline bytes group_key_of(const word* entry, entry_format format) {
  const std::uint32_t tag = entry_format::tag(entry);
  return {format.key(entry).data(),
          entry_tag::is_state(tag) ? entry_format::key_size(entry) : tag & entry_tag::size_mask};
}

/// A row's texts are counted from the start of its key.
struct finished_row {
  TWINFOLD_HOST_DEVICE static std::size_t size_before_texts(std::size_t key_size,
                                                            std::size_t cells) {
    return divide_up(key_size, sizeof(word)) * sizeof(word) + cells * sizeof(fixed_point);
  }
  TWINFOLD_HOST_DEVICE static const fixed_point* cells_after(bytes key) {
    return reinterpret_cast<const fixed_point*>(key.data() + size_before_texts(key.size(), 0));
  }
};

/// The last cell of a row that has been through `output_rows`.
struct row_place {
  word rank;   ///< Among the rows of its group.
  word level;  ///< How many of the first keys it has. A subtotal lacks some, and the total all.

  fixed_point cell() const { return {rank, level, 0}; }
  static row_place in(const fixed_point& cell) { return {cell.low, cell.high}; }
};

using entry_list = std::span<const word* const>;

/// Calls `visit` with the entries of each group, which are neighbours in `sorted`.
void for_each_group(entry_list sorted, entry_format format, auto&& visit) {
  for (std::size_t begin = 0, end = 1; begin < sorted.size(); begin = end++) {
    const std::string_view key = group_key_of(sorted[begin], format);
    const auto goes_on = [&](const word* next) {
      // Two usual states of one group would have been combined.
      return (entry_format::tag(sorted[begin]) | entry_format::tag(next)) != 0 &&
             key == std::string_view(group_key_of(next, format));
    };
    while (end < sorted.size() && goes_on(sorted[end])) ++end;
    visit(sorted.subspan(begin, end - begin));
  }
}

}  // namespace twinfold::detail
