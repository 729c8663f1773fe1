#pragma once
#include <cstring>
#include <span>
#include <string_view>

#include "query/map/key_form.hpp"
#include "twinfold/mapreduce/detail/entry.hpp"

namespace twinfold::detail {

/// One group's entries: one for each scale that its numbers had, and each extra cell.
using group_entries = std::span<const word* const>;

/// Removes what `key_form::write_size` wrote from the front of `text`.
inline std::size_t take_size(std::string_view& text) {
  std::uint32_t size = static_cast<unsigned char>(text[0]);
  text.remove_prefix(1);
  if (size == key_form::long_size) {
    std::memcpy(&size, text.data(), sizeof size);
    text.remove_prefix(sizeof size);
  }
  return size;
}

/// Reads the cells of a key, in turn.
class key_cells {
 public:
  key_cells(std::string_view key, std::size_t count) : rest_(key), left_(count) {}
  key_cells(const word* entry, entry_format format, std::size_t key_columns)
      : key_cells(format.key(entry),
                  key_columns + (key_form::has_extra_cell(entry_format::tag(entry)) ? 1 : 0)) {}

  std::string_view next() {
    if (--left_ == 0) return rest_;
    const std::size_t size = take_size(rest_);
    const std::string_view cell(rest_.data(), size);
    rest_.remove_prefix(size);
    return cell;
  }

  std::string_view last() {
    while (left_ > 1) next();
    return rest_;
  }

 private:
  std::string_view rest_;
  std::size_t left_;
};

/// The shape of `group`'s entries.
struct group_format {
  entry_format entries;
  std::uint32_t key_columns = 0;

  key_cells cells(const word* entry) const { return {entry, entries, key_columns}; }

  /// For entries whose repeats have been combined.
  bool same_group(const word* a, const word* b) const {
    if (entry_format::tag(a) == 0 && entry_format::tag(b) == 0) return false;
    key_cells cells_of_a = cells(a);
    key_cells cells_of_b = cells(b);
    for (std::size_t i = 0; i < key_columns; ++i)
      if (cells_of_a.next() != cells_of_b.next()) return false;
    return true;
  }
};

}  // namespace twinfold::detail
