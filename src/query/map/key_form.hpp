// The keys and tags of `group`'s entries.
//
// A key is its cells, each but the last after its size. The tag is the scale of the entry's numbers
// (see fixed_point.hpp), or else says that the key has one cell more than the query's.
#pragma once
#include <cstdint>

#include "twinfold/io/detail/fixed_point.hpp"

namespace twinfold::detail {

struct key_form {
  /// A size takes one byte; from this on, that byte and four more.
  static constexpr std::size_t long_size = 255;

  /// The extra cell is a `sortable_number`, for the number columns whose lanes count any.
  static constexpr std::uint32_t long_number_tag = fixed_point::too_long - home_scale;
  /// It is the text of the picks that say so.
  static constexpr std::uint32_t long_pick_tag = long_number_tag + 1;
  /// It is a tallied column's index, written like a size, and one of its values.
  static constexpr std::uint32_t tally_tag = long_number_tag + 2;
  /// The same for a number of up to nine digits. The key has only its head, and the digits are
  /// added to this, which makes the entries of short keys a third smaller.
  static constexpr std::uint32_t short_tally_tag = 1U << 30;
  static constexpr std::uint32_t negative_tags = 1U << 31;  ///< Those of the smallest scales.

  TWINFOLD_HOST_DEVICE static std::uint32_t tag_of_scale(std::int32_t scale) {
    return static_cast<std::uint32_t>(scale - home_scale);
  }
  static std::int32_t scale_of_tag(std::uint32_t tag) {
    return static_cast<std::int32_t>(tag) + home_scale;
  }
  static bool has_extra_cell(std::uint32_t tag) {
    return tag >= long_number_tag && tag < negative_tags;
  }

  TWINFOLD_HOST_DEVICE static void write_size(std::size_t size, auto& append) {
    append(static_cast<char>(size < long_size ? size : long_size));
    if (size >= long_size) [[unlikely]]
      for (int shift = 0; shift < 32; shift += 8) append(static_cast<char>(size >> shift));
  }

  /// `cells` is indexed for bytes.
  TWINFOLD_HOST_DEVICE static void write_cells(const auto& cells, std::uint32_t count,
                                               bool has_extra, auto& append) {
    for (std::uint32_t i = 0; i < count; ++i) {
      const bytes cell = cells[i];
      if (i + 1 < count || has_extra) write_size(cell.size(), append);
      append(cell);
    }
  }
};

}  // namespace twinfold::detail
